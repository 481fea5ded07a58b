#include "tools/cli/demo_activity.hpp"

#include <thread>

#include "agent/api/client.hpp"
#include "agent/api/result_writer.hpp"
#include "agent/columns/calendar.hpp"
#include "agent/node/files.hpp"
#include "tools/cli/interruption.hpp"

namespace gridfold::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRestBetweenJobs = 5s;  // Long enough to read the last one's chart.

// A job that fails is listed on the dashboard, and so is part of the show.
void run_for_show(const std::filesystem::path& folder, std::string_view question) {
  const auto agent = api::connect(folder);
  if (!agent || !*agent) return;
  const auto discarded = api::kCsvFormat.open([](std::string_view /*text*/) { return Result<>(); });
  const JobRequest request{.kind = "sql", .arguments = {std::string(question)}, .partial = true, .no_cache = true};
  std::ignore = (*agent)->run(request, *discarded, is_interrupted);
}

void rest_between_jobs() {
  const Instant until = std::chrono::steady_clock::now() + kRestBetweenJobs;
  while (!is_interrupted() && std::chrono::steady_clock::now() < until) std::this_thread::sleep_for(100ms);
}

}  // namespace

Result<> keep_busy(const lab::RunningLab& running, const DemoActivity& activity) {
  for (std::size_t round = 0; !is_interrupted(); ++round) {
    if (running.has_ended()) return fail(Errc::io, "the demo's lab has been stopped");
    const std::int64_t now = wall_clock_now() / kNanosPerSecond * kNanosPerSecond;
    for (const auto& [folder, feeder] : activity.nodes) {
      GRIDFOLD_TRY(replace_file(folder / "latest.csv", demo_readings_at(feeder, now), kWorldReadable));
    }
    run_for_show(activity.nodes.front().first, activity.questions[round % activity.questions.size()]);
    rest_between_jobs();
  }
  return {};
}

}  // namespace gridfold::cli
