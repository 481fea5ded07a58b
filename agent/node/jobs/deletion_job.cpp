#include "agent/node/jobs/deletion_job.hpp"

#include <algorithm>

#include "agent/columns/calendar.hpp"
#include "agent/sql/deletion.hpp"
#include "schema/deletion_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

class DeletionJob {
 public:
  DeletionJob(const JobRequest& request, const Deletion& deletion, const DeletionMeans& means)
      : request_(request), deletion_(deletion), means_(means) {}

  // Those that are there come first, so that their part is recorded however long the others are waited for.
  Result<JobReport> run() {
    GRIDFOLD_ASSIGN(std::set<NodeId> nodes, named_nodes());
    GRIDFOLD_TRY(ask(std::move(nodes), false));
    if (!report_.missing.empty() && request_.wait > Duration()) {
      std::set<NodeId> missing;
      for (const MissingNode& node : report_.missing) missing.insert(node.id);
      GRIDFOLD_TRY(ask(std::move(missing), true));
    }
    if (!faults_.empty()) return unfinished(Errc::io, faults_ + absences());
    if (!report_.missing.empty() && !request_.partial) return unfinished(Errc::missing_node, absences());
    return report_;
  }

  [[nodiscard]] bool may_have_found_table() const { return found_table_ || !report_.missing.empty(); }

 private:
  // A node that the statement rules out need not be up.
  [[nodiscard]] Result<std::set<NodeId>> named_nodes() const {
    std::set<NodeId> nodes;
    const auto names = deletion_.ids.find(kNodeColumn);
    if (request_.local || names == deletion_.ids.end()) return nodes;
    for (const std::string& name : names->second) {
      const NodeId node = means_.notary->seats().member_named(name);
      if (node == NodeId{})
        return fail(Errc::bad_input, "the cluster has no node named {}, so nothing was deleted", name);
      nodes.insert(node);
    }
    return nodes;
  }

  Result<> ask(std::set<NodeId> nodes, bool waits) {
    const auto take = [this](ByteView piece) {
      return unpack<wire::DeletionOutcomeT>(piece, "a node's answer").map([this](const auto& outcome) {
        add(outcome);
      });
    };
    const Result<JobReport> part =
        means_.run({.kind = "delete", .deletion = encode_deletion(deletion_)}, std::move(nodes), waits, take);
    if (!part) return unfinished(part.error().code, "\nperhaps not finished on some nodes: " + part.error().message);
    report_.policy = part->policy;
    report_.missing = part->missing;
    report_.nodes.insert(report_.nodes.end(), part->nodes.begin(), part->nodes.end());
    const Result<> recorded = request_.local ? Result<>() : means_.record.record(deletion_);
    if (recorded) return {};
    return unfinished(recorded.error().code,
                      fmt::format("{}{}\nnot recorded, so older copies may still give the rows: {}", faults_,
                                  absences(), recorded.error().message));
  }

  void add(const wire::DeletionOutcomeT& outcome) {
    report_.rows_scanned += outcome.rows;
    found_table_ |= outcome.held;
    if (outcome.error.empty()) {
      finished_.insert(outcome.node);
    } else {
      faults_ += fmt::format("\nnot finished on {}: {}", outcome.node, outcome.error);
    }
  }

  [[nodiscard]] std::string absences() const {
    std::map<std::string, std::vector<std::string>> by_cause;
    for (const MissingNode& node : report_.missing) by_cause[node.how].push_back(node.name);
    std::string lines;
    for (const auto& [how, names] : by_cause) {
      lines += fmt::format("\nnot done on {}, which {} {}", format_list(names), names.size() == 1 ? "is" : "are", how);
    }
    return lines;
  }

  [[nodiscard]] Failure unfinished(Errc code, const std::string& undone) const {
    const std::vector<std::string> names(finished_.begin(), finished_.end());
    return fail(code, "{} of {} deleted{}{}\nto finish, run the statement again{}; that is harmless",
                counted(report_.rows_scanned, "row"), deletion_.table,
                names.empty() ? "" : "; done on " + format_list(names), undone,
                report_.missing.empty() ? "" : " when all are back, or with --wait");
  }

  const JobRequest& request_;
  const Deletion& deletion_;
  const DeletionMeans& means_;
  JobReport report_;
  std::set<std::string> finished_;
  std::string faults_;  // A line for each node that stopped short.
  bool found_table_ = false;
};

}  // namespace

bool is_deletion(const JobRequest& request) {
  return request.kind == "sql" && request.arguments.size() == 1 && sql::is_deletion(request.arguments[0]);
}

Result<JobReport> run_deletion(const JobRequest& request, std::span<const TableSchema> tables,
                               const DeletionMeans& means) {
  GRIDFOLD_ASSIGN(
      const sql::PlannedDeletion planned,
      sql::plan_deletion(request.arguments[0], {.tables = tables, .zone = request.zone, .now = wall_clock_now()}));
  const std::string& table = planned.deletion.table;
  DeletionJob job(request, planned.deletion, means);
  GRIDFOLD_ASSIGN(JobReport report, job.run());
  std::vector<std::string> known;
  for (const TableSchema& other : tables) known.push_back(other.name);
  if (job.may_have_found_table() || planned.if_exists || std::ranges::count(known, table) > 0) return report;
  return fail(Errc::unknown_name, "there is no table {}; {}", table, suggest(table, known, "tables"));
}

}  // namespace gridfold
