// Job messages in the midst of a stage on a model fleet. Each part is a message's number in that stage, as one byte,
// and what arrives in its place.
#include <map>

#include "tests/agent/jobs/model_fleet.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

using namespace std::chrono_literals;

void run_stage(const std::function<void(std::uint8_t number, JobMessage& message)>& tamper) {
  test::ModelFleet fleet({{.tasks = 2}, {.tasks = 6, .task_time = 1s}, {.tasks = 2}});
  std::uint8_t number = 0;
  fleet.partial_bytes = 400'000;
  fleet.tamper = [&](JobMessage& message) { tamper(number++, message); };
  fleet.submit(NodeId{3}, {.merge = MergeShape::partitioned});
  fleet.cluster.run(4s);
}

std::vector<Bytes> job_seeds() {
  std::vector<Bytes> seeds;
  run_stage([&](std::uint8_t number, const JobMessage& message) {
    Bytes& seed = seeds.emplace_back(encode_job_message(message));
    seed.insert(seed.begin(), number);
  });
  return seeds;
}

// The model's nodes trust their own stand-ins for rows; the plans target covers real ones.
void replace(JobMessage& message, JobMessage other) {
  if (auto* input = std::get_if<wire::InputT>(&other.body)) {
    if (!message.is<wire::InputT>()) return;
    input->splits = std::get<wire::InputT>(message.body).splits;
  }
  if (auto* partial = std::get_if<wire::PartialT>(&other.body)) partial->piece.clear();
  message = std::move(other);
}

Result<> run_tampered_stage(ByteView input) {
  std::map<std::uint8_t, JobMessage> others;
  for (const Bytes& part : parts_of(input)) {
    if (part.empty()) return fail(Errc::corrupt, "no number");
    GRIDFOLD_ASSIGN(others[part[0]], decode_job_message(Bytes(part.begin() + 1, part.end())));
  }
  run_stage([&](std::uint8_t number, JobMessage& message) {
    if (auto other = others.extract(number)) replace(message, std::move(other.mapped()));
  });
  return {};
}

const Target kJobs("jobs", job_seeds, run_tampered_stage);

}  // namespace
}  // namespace gridfold::fuzz
