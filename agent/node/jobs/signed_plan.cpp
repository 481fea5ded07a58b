#include "agent/node/jobs/signed_plan.hpp"

#include <set>

#include "agent/node/standing/job_scope.hpp"
#include "coordinator/trust/order.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

Result<std::unique_ptr<wire::SignedPlanT>> to_signed_plan(const Planned& planned, const TableOfPlan& table_of,
                                                          std::set<std::string>& tables) {
  if (planned.rounds || planned.explanation || planned.listing) return needs_operator();
  GRIDFOLD_ASSIGN(std::string table, table_of(planned.plan));
  tables.insert(std::move(table));
  auto out = std::make_unique<wire::SignedPlanT>();
  out->zone = planned.zone;
  out->needs_no_fleet = planned.needs_no_fleet;
  out->plans.push_back({.bytes = planned.plan});
  for (const Bytes& fallback : planned.fallbacks) out->plans.push_back({.bytes = fallback});
  for (const Planned& input : planned.inputs) {
    GRIDFOLD_ASSIGN(out->inputs.emplace_back(), to_signed_plan(input, table_of, tables));
  }
  return out;
}

Planned from_signed_plan(const wire::SignedPlanT& in) {
  Planned planned{.zone = in.zone, .needs_no_fleet = in.needs_no_fleet};
  for (const wire::PlanBytesT& plan : in.plans) {
    (planned.plan.empty() ? planned.plan : planned.fallbacks.emplace_back()) = plan.bytes;
  }
  for (const auto& input : in.inputs) planned.inputs.push_back(from_signed_plan(*input));
  return planned;
}

}  // namespace

Failure needs_operator() {
  return fail(Errc::unsupported,
              "only an operator can own this job, and no voter that is up is one; make one vote with gridfold voters, "
              "or ask without --detach");
}

Result<wire::MandateT> to_mandate(const JobKind& kind, const Planned& planned, std::span<const TableSchema> tables,
                                  const TableOfPlan& table_of) {
  wire::MandateT mandate;
  mandate.kind = kind.name;
  std::set<std::string> read;
  GRIDFOLD_ASSIGN(mandate.plan, to_signed_plan(planned, table_of, read));
  for (const TableSchema& table : tables) {
    if (table.kind == TableKind::results && read.contains(table.name)) read.insert(standing::ledger_of(table.name));
  }
  for (const TableSchema& table : tables) {
    if (read.contains(table.name)) mandate.tables.push_back({.name = table.name, .schema = encode_schema(table)});
  }
  return mandate;
}

Result<MandatedJob> read_mandate(ByteView signed_order) {
  GRIDFOLD_ASSIGN(const Order order, read_order(signed_order));
  GRIDFOLD_ASSIGN(const auto mandate, unpack<wire::MandateT>(order.brief, "a mandate"));
  MandatedJob job{from_signed_plan(*mandate.plan)};
  for (const wire::SignedTableT& table : mandate.tables) {
    GRIDFOLD_ASSIGN(job.tables.emplace_back(), decode_schema(table.schema));
  }
  return job;
}

}  // namespace gridfold
