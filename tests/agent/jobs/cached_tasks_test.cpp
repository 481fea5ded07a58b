// Tasks that a worker's cache answers, as the scheduler sees them.
#include "agent/worker/worker.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

TEST_CASE("cached tasks are neither reported, lent nor taken for speed") {
  using namespace std::chrono_literals;
  constexpr NodeId kCoordinator{1};
  constexpr StageId kStage{1};
  Worker worker(NodeId{2}, 1);
  Instant now{};
  wire::StartT start;
  start.brief = std::make_unique<wire::BriefT>(wire::BriefT{.owner = 1, .kind = "sql", .timeout_ms = 30'000});
  start.term = 1;
  worker.receive(kCoordinator, {kStage, std::move(start)}, now);
  const TaskSize cached{.rows = 1000, .cached = true};
  const TaskSize unread{.bytes = 1000, .rows = 10};
  worker.handle(kStage, event::Pinned{7, {cached, cached, cached, unread}}, now);
  worker.handle(kStage, event::Ran{.run = RunId{1}, .took = 1ms}, now += 1ms);
  CHECK(worker.speeds().empty());

  worker.tick(now += 1s);
  const wire::ReportT report = std::get<wire::ReportT>(worker.take_output().messages.back().message.body);
  CHECK(report.speed == 0);
  CHECK(report.queued_tasks == 1);
  CHECK(report.queued_bytes == 1000);
  CHECK(report.running_tasks == 0);

  worker.receive(kCoordinator, {kStage, wire::LendT{.term = 1, .order = 1, .taker = 3, .count = 4}}, now);
  const WorkerOutput lending = worker.take_output();
  REQUIRE(lending.effects.size() == 1);
  CHECK(std::get<effect::Ship>(lending.effects[0].what).input.attempt.task() == 3);
}

}  // namespace gridfold::test
