// Tasks whose input a keeper has, and tasks that may not move, from a holder's ledger to the policies' plans.
#include "agent/worker/task_ledger.hpp"
#include "coordinator/jobs/stage_board.hpp"
#include "coordinator/placement/flow_plan.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr NodeId kHolder{1};
constexpr NodeId kKeeper{2};
constexpr NodeId kStranger{3};

class EvenLinks final : public FleetView {
 public:
  explicit EvenLinks(double rate) : rate_{rate} {}
  [[nodiscard]] bool is_up(NodeId /*node*/) const override { return true; }
  [[nodiscard]] const Vitals* vitals(NodeId /*node*/) const override { return nullptr; }
  [[nodiscard]] LinkEstimate link(NodeId /*from*/, NodeId /*to*/) const override { return {Duration(1000), rate_}; }
  [[nodiscard]] AccessRates access(NodeId /*node*/) const override { return {rate_, rate_}; }

 private:
  BytesPerSecond rate_;
};

// The holder has 40 s of work, and the two others none.
FlowPlan plan_for(wire::ReportT holder, double link_rate) {
  StageBoard board;
  for (const NodeId node : {kHolder, kKeeper, kStranger}) {
    board.add(node);
    board.update(node, {.slots = 1, .speed = 1e6});
  }
  holder.slots = 1;
  holder.speed = 1e6;
  holder.queued_tasks = 40;
  holder.queued_bytes = 40 * kMegabyte;
  board.update(kHolder, holder);
  const EvenLinks fleet(link_rate);
  return plan_flow(board.view(fleet, {}));
}

TEST_CASE("a link too slow for any input still carries tasks to a keeper") {
  CHECK(plan_for({}, 1e4).moves.empty());
  const FlowPlan plan = plan_for({.keepers = {raw(kKeeper)}}, 1e4);
  CHECK(plan.seconds < 22);
  for (const Move& move : plan.moves) CHECK(move.to == 1);
}

TEST_CASE("tasks that stay are neither planned to move, nor lent or backed up on any order") {
  CHECK(!plan_for({}, 1e8).moves.empty());
  CHECK(plan_for({.stays = true}, 1e8).moves.empty());

  TaskLedger ledger(kHolder, 1, std::vector<TaskSize>(2), {.stays = true});
  CHECK(!ledger.lend(kKeeper, {}));
  CHECK(!ledger.back_up(ledger.start_here(true)->task(), kKeeper, {}));
}

TEST_CASE("kept tasks are lent first, and travel whole after a failure") {
  TaskLedger ledger(kHolder, 1, std::vector<TaskSize>{{.kept_by = 1}, {}}, {.keepers = {kKeeper}});
  CHECK(ledger.keepers_of_next_loan() == std::vector{raw(kKeeper)});
  const wire::Attempt first = *ledger.lend(kKeeper, {});
  CHECK(ledger.is_kept_by(kKeeper, first.task()));
  CHECK(!ledger.is_kept_by(kStranger, first.task()));
  CHECK(ledger.keepers_of_next_loan().empty());
  ledger.retry(kKeeper, first);
  REQUIRE(ledger.start_here(true)->task() == first.task());
  CHECK(!ledger.is_kept_by(kKeeper, first.task()));
}

}  // namespace
}  // namespace gridfold::test
