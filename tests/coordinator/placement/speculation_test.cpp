// Which running tasks are backed up, and where.
#include "coordinator/placement/speculation.hpp"

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr double kInputBytes = 1e6;

// Idle nodes that need these times for a task, joined by links that need `transfer_seconds` for its input.
StageView idle_fleet(const std::vector<double>& task_seconds, double transfer_seconds) {
  StageView view{.link = [=](NodeId, NodeId) { return LinkEstimate{.rate = {kInputBytes / transfer_seconds}}; }};
  for (const double seconds : task_seconds) {
    view.nodes.push_back(
        {.id = NodeId{static_cast<std::uint32_t>(view.nodes.size())}, .speed = {kInputBytes / seconds}});
  }
  return view;
}

AttemptView run_on(StageView& view, std::size_t holder, std::size_t runner, double progress = 0) {
  view.nodes[runner].in_hand += {1, kInputBytes * (1 - progress)};
  return {.holder = holder, .runner = runner, .bytes = kInputBytes};
}

}  // namespace

TEST_CASE("a task is backed up if that beats (1 - progress) / (progress / elapsed) by the margin, transfer included") {
  constexpr double kSlowSeconds = 100;
  for (const double elapsed : {1.0, 40.0, 60.0, 80.0, 95.0}) {
    for (const double transfer : {1.0, 10.0, 20.0, 50.0}) {
      CAPTURE(elapsed);
      CAPTURE(transfer);
      const double progress = elapsed / kSlowSeconds;
      StageView view = idle_fleet({kSlowSeconds, 10}, transfer);
      const std::vector attempts{run_on(view, 0, 0, progress)};
      const bool pays = 1.25 * (transfer + 10) + 0.1 < (1 - progress) / (progress / elapsed);
      CHECK(plan_backups(view, attempts).size() == (pays ? 1 : 0));
    }
  }
}

TEST_CASE("the task that will finish last gets the one idle node") {
  StageView view = idle_fleet({50, 100, 1}, 1);
  const std::vector attempts{run_on(view, 0, 0), run_on(view, 1, 1)};
  CHECK((plan_backups(view, attempts) == std::vector<Backup>{{.holder = 1, .runner = 2, .moved_bytes = kInputBytes}}));
}

TEST_CASE("behind a task that nothing can hurry, only backups that move nothing start") {
  StageView view = idle_fleet({100, 50, 50, 1, 1}, 1);
  view.nodes[0].uplink = {1};
  const std::vector attempts{run_on(view, 0, 0), run_on(view, 1, 1), run_on(view, 3, 2)};
  CHECK((plan_backups(view, attempts) == std::vector<Backup>{{.holder = 3, .runner = 3}}));
}

}  // namespace gridfold
