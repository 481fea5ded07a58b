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
  DeletionJob(const JobRequest& request, const sql::PlannedDeletion& planned, std::span<const TableSchema> tables,
              const DeletionMeans& means)
      : request_(request), deletion_(planned.deletion), if_exists_(planned.if_exists), means_(means) {
    for (const TableSchema& table : tables) known_.push_back(table.name);
  }

  // Those that are there come first, so that their part is recorded however long the others are waited for.
  Result<JobReport> run() {
    GRIDFOLD_ASSIGN(std::set<NodeId> nodes, named_nodes());
    GRIDFOLD_TRY(ask(std::move(nodes), false));
    if (!report_.missing.empty() && request_.wait > Duration()) {
      std::set<NodeId> missing;
      for (const MissingNode& node : report_.missing) missing.insert(node.id);
      GRIDFOLD_TRY(ask(std::move(missing), true));
    }
    if (!table_exists() && !if_exists_) return no_such_table();
    if (!faults_.empty()) return unfinished(Errc::io, "");
    if (!report_.missing.empty() && !request_.partial) return unfinished(Errc::missing_node, "");
    return report_;
  }

 private:
  [[nodiscard]] bool table_exists() const { return found_table_ || std::ranges::count(known_, deletion_.table) > 0; }

  [[nodiscard]] Failure no_such_table() const {
    const Deletion::Ids away = undone();
    const std::vector<std::string> names(away.begin(), away.end());
    return fail(Errc::unknown_name, "there is no table {}; {}{}", deletion_.table,
                suggest(deletion_.table, known_, "tables"),
                names.empty() ? "" : "\n" + format_list(names) + " could not be asked");
  }

  // A node that the statement rules out need not be up.
  [[nodiscard]] Result<std::set<NodeId>> named_nodes() const {
    std::set<NodeId> nodes;
    const auto names = deletion_.ids.find(kNodeColumn);
    if (names == deletion_.ids.end()) return nodes;
    for (const std::string& name : names->second) {
      const NodeId node = request_.local ? NodeId{} : means_.notary->seats().member_named(name);
      if (node != NodeId{}) {
        nodes.insert(node);
      } else if (name != means_.own_name) {
        return fail(Errc::bad_input, "there is no node named {}, so nothing was deleted", name);
      }
    }
    return nodes;
  }

  Result<> ask(std::set<NodeId> nodes, bool late) {
    Deletion::Ids answered;
    const auto take = [&](ByteView piece) {
      return unpack<wire::DeletionOutcomeT>(piece, "a node's answer").map([&](const auto& outcome) {
        add(outcome);
        if (outcome.error.empty()) answered.insert(outcome.node);
      });
    };
    const Result<JobReport> part =
        means_.run({.kind = "delete", .deletion = encode_deletion(deletion_)}, std::move(nodes), late, take);
    if (part) {
      report_.policy = part->policy;
      report_.missing = part->missing;
      report_.nodes.insert(report_.nodes.end(), part->nodes.begin(), part->nodes.end());
    }
    const Result<> recorded = part || late || !answered.empty() ? record(late, std::move(answered))
                                                                : fail(part.error().code, "no node has answered");
    if (part && recorded) return {};
    std::string trouble = part ? "" : "\nperhaps not finished on some nodes: " + part.error().message;
    if (!recorded && !request_.local)
      trouble += "\nnot recorded, so older copies may still give the rows: " + recorded.error().message;
    return unfinished(part ? recorded.error().code : part.error().code, trouble);
  }

  // An entry binds every copy that is older. So one for latecomers names them: the others may have new rows by now.
  [[nodiscard]] Result<> record(bool late, Deletion::Ids answered) const {
    if (request_.local || !table_exists() || (late && answered.empty())) return {};
    Deletion entry = deletion_;
    if (late) {
      entry.drops = false;
      entry.ids[std::string(kNodeColumn)] = std::move(answered);
    } else {
      entry.missed = undone();
    }
    return means_.record.record(entry);
  }

  void add(const wire::DeletionOutcomeT& outcome) {
    report_.rows_scanned += outcome.rows;
    found_table_ |= outcome.held;
    if (outcome.error.empty()) {
      finished_.insert(outcome.node);
    } else {
      faults_[outcome.node] = outcome.error;
    }
  }

  [[nodiscard]] Deletion::Ids undone() const {
    Deletion::Ids names;
    for (const auto& [node, fault] : faults_) names.insert(node);
    for (const MissingNode& node : report_.missing) {
      if (!finished_.contains(node.name)) names.insert(node.name);
    }
    return names;
  }

  [[nodiscard]] std::string shortfalls() const {
    std::string lines;
    for (const auto& [node, fault] : faults_) lines += fmt::format("\nnot finished on {}: {}", node, fault);
    std::map<std::string, std::vector<std::string>> by_cause;
    for (const MissingNode& node : report_.missing) {
      if (!finished_.contains(node.name)) by_cause[node.how].push_back(node.name);
    }
    for (const auto& [how, names] : by_cause) {
      lines += fmt::format("\nnot done on {}, which {} {}", format_list(names), names.size() == 1 ? "is" : "are", how);
    }
    return lines;
  }

  // The same statement would take what the other nodes have been given since.
  [[nodiscard]] std::string cure_for_undone() const {
    std::string names;
    for (const std::string& name : undone()) names += fmt::format("{}'{}'", names.empty() ? "" : ", ", name);
    if (deletion_.drops) {
      return fmt::format("run DELETE FROM {0} WHERE node IN ({1}), and then gridfold drop {0} there", deletion_.table,
                         names);
    }
    return fmt::format("run the statement again with AND node IN ({}), and any now() written out", names);
  }

  // `trouble` concerns all the nodes.
  [[nodiscard]] Failure unfinished(Errc code, const std::string& trouble) const {
    const std::vector<std::string> names(finished_.begin(), finished_.end());
    const std::string cure = trouble.empty() && !request_.local
                                 ? cure_for_undone()
                                 : "run the statement again; it will also take matching rows that have arrived since";
    return fail(code, "{} of {} deleted{}{}{}\nto finish, {}", counted(report_.rows_scanned, "row"), deletion_.table,
                names.empty() ? "" : "; done on " + format_list(names), shortfalls(), trouble, cure);
  }

  const JobRequest& request_;
  const Deletion& deletion_;
  const bool if_exists_;
  const DeletionMeans& means_;
  std::vector<std::string> known_;  // The tables' names.
  JobReport report_;
  std::set<std::string> finished_;
  std::map<std::string, std::string> faults_;  // By node that stopped short.
  bool found_table_ = false;
};

}  // namespace

Result<JobReport> run_deletion(const JobRequest& request, std::span<const TableSchema> tables,
                               const DeletionMeans& means) {
  if (request.max_network) {
    return fail(Errc::usage, "a deletion takes no --max-network: it sends no rows, and must not stop half way");
  }
  GRIDFOLD_ASSIGN(
      const sql::PlannedDeletion planned,
      sql::plan_deletion(
          request.arguments[0],
          {.tables = tables, .zone = request.zone, .now = wall_clock_now(), .references = means.references}));
  const std::string& table = planned.deletion.table;
  if (const auto reference = means.references.find(table); reference != means.references.end()) {
    if (request.local && means.notary)
      return fail(Errc::usage, "{} is a reference table of the whole fleet; leave out --local", table);
    GRIDFOLD_TRY(means.drop_reference(table));
    JobReport dropped;
    dropped.rows_scanned = reference->second->rows.rows;
    return dropped;
  }
  return DeletionJob(request, planned, tables, means).run();
}

}  // namespace gridfold
