#include "agent/node/copies/export_rule.hpp"

namespace gridfold {
namespace {

Result<> refuse_unless_summary(const PinnedStage& pinned, const ChargedFold& fold, std::string_view fault) {
  if (fold.is_summary()) return {};
  return fail(Errc::bad_input,
              "table {} has export = \"never\" here, and {}; aggregate over more readings, or ask on that node",
              pinned.stage->scan().table, fault);
}

}  // namespace

// A scan that rules the node out, as by another node's name or by time, takes nothing from it.
Result<> check_export_plan(const PinnedStage& pinned, MemoryBudget& budget) {
  if (!pinned.mobility.stays || pinned.tasks.empty()) return {};
  return refuse_unless_summary(pinned, {pinned.stage, budget}, "the job would take its rows away");
}

Result<> check_export_output(const PinnedStage& pinned, const ChargedFold& drained) {
  if (!pinned.mobility.stays) return {};
  return refuse_unless_summary(pinned, drained, "the job's groups are about as fine as its readings");
}

}  // namespace gridfold
