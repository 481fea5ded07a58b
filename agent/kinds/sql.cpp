// SQL as a job kind.
#include "agent/engine/describe.hpp"
#include "agent/engine/stage.hpp"
#include "agent/kinds/kind.hpp"
#include "agent/sql/planner.hpp"

namespace gridfold {
namespace {

Result<Planned> plan_sql(const PlanRequest& request) {
  if (request.arguments.size() != 1) return fail(Errc::usage, "give one query, in quotes");
  GRIDFOLD_ASSIGN(const auto query, sql::plan_query(request.arguments[0], request.tables, request.zone, request.now));
  const engine::Plan& plan = query.plan;
  return Planned{engine::encode_plan(plan), plan.zone,
                 query.explain ? std::optional(engine::describe(plan)) : std::nullopt};
}

}  // namespace

const JobKind kSqlKind{.name = "sql", .plan = plan_sql, .load = engine::load_stage};

}  // namespace gridfold
