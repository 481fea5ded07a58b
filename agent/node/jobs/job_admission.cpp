#include "agent/node/jobs/job_admission.hpp"

#include <algorithm>

#include "agent/columns/table.hpp"
#include "agent/node/addresses.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "coordinator/trust/trust.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxAuditedJobs = 64;  // One that is forgotten while it runs gets a further line.

// Under --partial a cloned node is missing, as one that is down; but no coordinator takes itself for down.
Result<> check_for_clones(const Membership& membership, bool partial) {
  for (const auto& [id, member] : membership.record().members) {
    const bool can_be_left_out = partial && id != membership.coordinator() && id != membership.self();
    if (!member.cloned || !member.stores() || can_be_left_out) continue;
    return fail(Errc::missing_node,
                "{} runs on two machines, as when a card is cloned; stop one, delete its node.key and cluster.state, "
                "and join it under another name",
                member.name);
  }
  return {};
}

}  // namespace

Result<> check_place_in_queue(const JobRequest& request) {
  if (const auto problem = name_problem(request.queue)) return fail(Errc::usage, "the queue's name {}", *problem);
  if (request.priority >= kLowestPriority && request.priority <= kHighestPriority) return {};
  return fail(Errc::usage, "the priority must be from {}, the lowest, to {}", kLowestPriority, kHighestPriority);
}

std::string request_text(const JobRequest& request) {
  std::string text = (request.local ? "local " : "") + request.kind;
  for (const std::string& argument : request.arguments) text += ' ' + argument;
  for (const auto& [name, values] : request.options) {
    for (const std::string& value : values) text += fmt::format(" --{} {}", name, value);
  }
  return text;
}

Result<> admit_job(Membership& membership, const JobRequest& request) {
  if (const Allowance own = membership.allowance().value_or(Allowance{}); own.exhausted && !request.local) {
    return fail(Errc::limit, "{} is {}; ask on another node, or with --local",
                membership.record().name_of(membership.self()), describe(own));
  }
  if (is_deletion(request)) {
    GRIDFOLD_TRY(membership.trust().check_operates("delete rows or drop a table for the fleet"));
    if (request.local) {
      return fail(Errc::usage,
                  "in a cluster this must reach the copies too, so it takes no --local; write WHERE node = '{}', or "
                  "use gridfold drop",
                  membership.record().name_of(membership.self()));
    }
  }
  if (!request.local) {
    if (const Result<> allowed = membership.trust().check_operates("query the fleet");
        !allowed && request.mandate.empty()) {
      return fail(allowed.error().code, "{}; or ask this node alone, with --local", allowed.error().message);
    }
    GRIDFOLD_TRY(check_for_clones(membership, request.partial));
  }
  membership.audit(membership.self(), request_text(request));
  return {};
}

void audit_stage(Membership& membership, const wire::BriefT& brief, AuditedJobs& audited) {
  if (const Result<Deletion> deletion = decode_deletion(brief.deletion)) {
    return membership.audit(NodeId{brief.owner}, (deletion->drops ? "drop table " : "delete from ") + deletion->table);
  }
  const Result<TableSchema> table = decode_schema(brief.table_schema);
  std::string what = brief.kind.empty() ? "listed the tables" : brief.kind;
  if (brief.kind.empty() && !brief.watch.empty()) what = "searched for late rows";
  if (table) what += " on " + table->name;
  if (const Result<Order> mandate = read_order(brief.mandate))
    what += " for " + membership.record().name_of(mandate->issuer);
  if (brief.job != 0) {
    const std::tuple job(brief.job, NodeId{brief.owner}, what);
    if (std::ranges::count(audited, job) > 0) return;
    if (audited.size() == kMaxAuditedJobs) audited.pop_front();
    audited.push_back(job);
  }
  membership.audit(NodeId{brief.owner}, what);
}

}  // namespace gridfold
