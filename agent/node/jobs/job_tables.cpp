#include "agent/node/jobs/job_tables.hpp"

#include <algorithm>

#include "schema/text.hpp"

namespace gridfold {
namespace {

// Further surveys are for a node that was waited for, and for a table that gained columns meanwhile.
constexpr std::uint32_t kMaxSurveys = 3;

}  // namespace

std::vector<TableSchema> JobTables::known() const {
  std::vector<TableSchema> tables = request_.local ? std::vector<TableSchema>() : context_.catalog.tables();
  for (const StoredTable& own : context_.store.tables()) add_table(tables, own.schema);
  return tables;
}

std::vector<TableSchema> JobTables::with_recorded(std::vector<TableSchema> tables) const {
  if (request_.local) return tables;
  for (const TableSchema& table : context_.record.tables()) {
    if (std::ranges::count(tables, table.name, &TableSchema::name) == 0) add_table(tables, table);
  }
  return tables;
}

Result<JobAnswer> JobTables::compute_with_fresh(const Compute& compute) {
  std::vector<TableSchema> tables = known();
  for (std::uint32_t surveys = 0;; ++surveys) {
    Result<JobAnswer> answer = compute(tables);
    const bool may_be_stale =
        !answer && (answer.error().code == Errc::unknown_name || answer.error().code == Errc::conflict);
    if (!may_be_stale || surveys == kMaxSurveys) return answer;
    if (renew_references()) continue;
    // Those who are there mostly know the table, and can work while the others are waited for.
    const bool hasty = surveys == 0 && stages_.time_to_wait() > Duration();
    GRIDFOLD_ASSIGN(std::vector<std::string> missing, survey(hasty));
    if (hasty && !missing.empty() && known() == tables) {
      GRIDFOLD_ASSIGN(missing, survey(false));
    }
    if (std::vector<TableSchema> fresh = known(); fresh != tables) {
      tables = std::move(fresh);
      continue;
    }
    if (const std::vector<TableSchema> all = with_recorded(tables); all != tables) {
      Result<JobAnswer> second = compute(all);
      if (second || second.error().code != Errc::unknown_name) return second;
      if (!missing.empty()) answer = std::move(second);
    }
    if (missing.empty()) return answer;
    return fail(answer.error().code, "{}\n{} could not be asked", answer.error().message, format_list(missing));
  }
}

bool JobTables::renew_references() {
  if (request_.local) return false;
  references_checked_ = true;
  const ReferenceTables newest = context_.references(true);
  return std::exchange(references_, newest) != newest;
}

Result<std::unique_ptr<const Stage>> JobTables::load(const JobKind& kind, ByteView plan) {
  GRIDFOLD_ASSIGN(const Bytes whole, kind.attach != nullptr ? kind.attach(plan, references_) : Bytes());
  if (!whole.empty() && !request_.local && !std::exchange(references_checked_, true) &&
      context_.references(true) != references_) {
    return fail(Errc::unknown_name, "a reference table was replaced while the query ran; ask again");
  }
  return load_plan(kind, whole.empty() ? plan : whole, context_.programs);
}

Result<std::vector<std::string>> JobTables::survey(bool hasty) {
  if (request_.local) return {};
  std::vector<TableSchema> tables;
  const auto add = [&](ByteView piece) {
    return decode_schema(piece).map([&](const TableSchema& table) { add_table(tables, table); });
  };
  GRIDFOLD_ASSIGN(StageOrder order, stages_.order_for({.surveys_copies = request_.partial}, false));
  if (hasty) {
    order.partial = true;
    order.wait = {};
  }
  GRIDFOLD_ASSIGN(const JobReport report, stages_.run(order, {.reset = [&] { tables.clear(); }, .merge = add}));
  context_.catalog.replace(std::move(tables));
  std::vector<std::string> missing;
  std::ranges::transform(report.missing, std::back_inserter(missing), &MissingNode::name);
  return missing;
}

}  // namespace gridfold
