// One run at its owner, under orders of events that a fleet brings about too seldom for the fault simulator to guard.
#include "agent/owner/stage_run.hpp"

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr NodeId kRunOwner{1};
constexpr NodeId kAbsentee{2};

struct OpenRun {
  explicit OpenRun(RunScope scope) : run(context, std::move(scope), Instant{}) {
    run.offer_to({kRunOwner, "n1"}, Instant{});
  }

  void hear(JobBody body, Instant now = {}) { run.receive(kRunOwner, {StageId{}, std::move(body)}, now); }

  OwnerOutput output;
  StageOrder order{.brief = {.timeout_ms = 1000}};
  RunContext context{kRunOwner, order, Attendance(order, Instant{}), output};
  StageRun run;
};

wire::RosterEntryT present(NodeId node) {
  return {.node = raw(node), .name = fmt::format("n{}", raw(node)), .up = true};
}

}  // namespace

TEST_CASE("a node that a run left out is not asked for again when the run cuts it off") {
  OpenRun open({.excluded = {kAbsentee}});
  open.hear(
      wire::RosterT{.members = {present(kRunOwner), present(kAbsentee)}, .cut_off = {raw(kRunOwner), raw(kAbsentee)}});
  CHECK(open.run.is_finished());
  CHECK(open.context.attendance.call().nodes == std::set{kRunOwner});
}

TEST_CASE("a run ends though a partial is tied to a node that is on no roster") {
  OpenRun open({});
  open.hear(wire::RosterT{.members = {present(kRunOwner)}});
  const wire::CoverageT coverage{.runner = raw(kRunOwner),
                                 .snapshot = 7,
                                 .tasks_held = 1,
                                 .spans = {{7, raw(kRunOwner), 0, 1}, {7, raw(kAbsentee), 0, 1}},
                                 .parts = kAllParts};
  open.hear(wire::PartialT{.piece = {1}, .coverages = {coverage}});
  for (int ticks = 0; ticks < 5 && !open.run.is_finished(); ++ticks) {
    const Instant now = open.run.next_tick();
    open.hear(wire::AliveT{}, now);
    open.run.tick(now);
    CHECK(open.run.next_tick() > now);
  }
  CHECK(open.run.is_finished());
  CHECK(open.output.pieces.empty());
  CHECK(open.context.attendance.call().nodes.contains(kRunOwner));
}

}  // namespace gridfold
