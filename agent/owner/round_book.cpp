#include "agent/owner/round_book.hpp"

#include <algorithm>

namespace gridfold {
namespace {

// A job that may go on is expected to run as many rounds again as it has run, and at least these.
constexpr std::uint64_t kLeastExpectedRounds = 10;

}  // namespace

Error changed_too_often() {
  return {Errc::io, "nodes kept leaving, or restarting with other rows, between the job's rounds; ask again"};
}

void RoundBook::shape(StageOrder& order, std::uint32_t most_to_come) const {
  order.brief.job = raw(job_);
  order.brief.rounds_to_come =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(most_to_come, std::max(kLeastExpectedRounds, total_.rounds)));
  order.helped = true;
  if (is_empty()) return;
  order.missing = total_.missing;
  for (const auto& [node, contents] : total_.contents) order.only.insert(node);
}

bool RoundBook::enter(const JobReport& round) {
  if (is_empty()) {
    total_ = round;
    return true;
  }
  if (round.contents != total_.contents) return false;
  add_work(round);
  return true;
}

void RoundBook::add_work(const JobReport& round) {
  const auto local_tasks = [](const JobReport& report) { return report.locality * static_cast<double>(report.tasks); };
  const double local = local_tasks(total_) + local_tasks(round);
  ++total_.rounds;
  total_.tasks += round.tasks;
  total_.retries += round.retries;
  total_.backups += round.backups;
  total_.moved_bytes += round.moved_bytes;
  total_.network_bytes += round.network_bytes;
  if (total_.tasks > 0) total_.locality = local / static_cast<double>(total_.tasks);
  for (const NodeShare& share : round.nodes) {
    auto sum = std::ranges::lower_bound(total_.nodes, share.id, {}, &NodeShare::id);
    if (sum == total_.nodes.end() || sum->id != share.id)
      sum = total_.nodes.insert(sum, {.name = share.name, .id = share.id});
    sum->tasks_held += share.tasks_held;
    sum->tasks_run += share.tasks_run;
    sum->tasks_borrowed += share.tasks_borrowed;
    sum->input_bytes += share.input_bytes;
    sum->busy_seconds += share.busy_seconds;
  }
}

}  // namespace gridfold
