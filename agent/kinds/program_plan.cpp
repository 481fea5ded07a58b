#include "agent/kinds/program_plan.hpp"

#include "agent/sql/planner.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

// A program that hangs holds some of a gateway's little memory, so this is a tenth of Hadoop's.
constexpr std::uint32_t kDefaultSilenceSeconds = 60;
constexpr std::uint32_t kMaxSilenceSeconds = 86'400;

Failure not_row_by_row() {
  return fail(Errc::usage,
              "a program's columns and filter are computed row by row, with no aggregate, window, join or subquery");
}

}  // namespace

Result<const TableSchema*> program_table(const PlanRequest& request, std::string_view example) {
  if (request.arguments.size() != 1) return fail(Errc::usage, "give one table, and quote commands: {}", example);
  return find_table(request, request.arguments[0]);
}

Result<wire::ProgramPlanT> begin_program_plan(const PlanRequest& request) {
  wire::ProgramPlanT plan;
  for (const auto& [name, contents] : request.files) plan.files.push_back({.name = name, .contents = contents});
  for (const std::string& name : request.options.all(kFileOption.name)) {
    if (!request.files.contains(name)) return fail(Errc::usage, R"(the contents of {} belong in "files")", name);
  }
  for (const std::string& variable : request.options.all(kEnvironmentOption.name)) plan.environment.push_back(variable);
  GRIDFOLD_ASSIGN(const std::uint64_t silence,
                  request.options.whole(kSilenceOption.name, kDefaultSilenceSeconds, 1, kMaxSilenceSeconds));
  plan.silence_s = static_cast<std::uint32_t>(silence);
  GRIDFOLD_TRY(programs::check_shipment(plan));
  return plan;
}

Result<Planned> end_program_plan(const PlanRequest& request, wire::ProgramPlanT plan, const TableSchema& table,
                                 std::string_view columns) {
  std::string text = fmt::format("SELECT {}\nFROM \"{}\"", columns, table.name);
  if (!request.options.all(kWhereOption.name).empty()) text += "\nWHERE " + request.options.text(kWhereOption.name);
  const auto refuse = [](const engine::QueryPlan&, const BatchSink&) -> Result<> { return not_row_by_row(); };
  const Result<sql::PlannedQuery> planned =
      sql::plan_query(text, {.tables = request.tables, .zone = request.zone, .now = request.now, .ask = refuse});
  if (!planned) {
    const bool advises_grouping = planned.error().message.find("must be in GROUP BY") != std::string::npos;
    return advises_grouping ? not_row_by_row() : Failure(planned.error());
  }
  const engine::Plan& input = planned->query.plan;
  if (input.table != table.name || !programs::is_row_by_row(input)) return not_row_by_row();
  plan.input = engine::encode_plan(input);
  return Planned{pack(plan), input.zone};
}

}  // namespace gridfold
