// SQL as a job kind.
#include "agent/engine/describe.hpp"
#include "agent/engine/stage.hpp"
#include "agent/kinds/kind.hpp"
#include "agent/sql/planner.hpp"

namespace gridfold {
namespace {

Planned encoded(const engine::QueryPlan& query) {
  Planned planned{engine::encode_plan(query.plan), query.plan.zone};
  planned.needs_no_fleet = query.plan.reference != nullptr;
  engine::Plan plainer = query.plan;
  if (std::exchange(plainer.nested, false)) planned.fallbacks.push_back(engine::encode_plan(plainer));
  if (std::exchange(plainer.whole_series, std::nullopt)) planned.fallbacks.push_back(engine::encode_plan(plainer));
  for (const engine::QueryPlan& side : query.right_sides) planned.inputs.push_back(encoded(side));
  return planned;
}

Result<Planned> plan_sql(const PlanRequest& request) {
  if (request.arguments.size() != 1) return fail(Errc::usage, "give one query, in quotes");
  const auto ask = [&](const engine::QueryPlan& subquery, const BatchSink& rows) {
    return request.ask(encoded(subquery), rows);
  };
  GRIDFOLD_ASSIGN(auto query, sql::plan_query(request.arguments[0],
                                              {request.tables, request.zone, request.now, ask, request.references}));
  if (query.listing) return Planned{.zone = "UTC", .listing = std::move(query.listing)};
  Planned planned = encoded(query.query);
  if (query.explain) planned.explanation = engine::describe(query.query);
  return planned;
}

}  // namespace

const JobKind kSqlKind{.name = "sql",
                       .plan = plan_sql,
                       .load = engine::load_stage,
                       .summary = "A query, given in place of a table",
                       .attach = engine::attach_references};

}  // namespace gridfold
