#include "agent/node/standing/job_scope.hpp"

#include <algorithm>
#include "schema/text.hpp"

namespace gridfold::standing {
namespace {

class RowVisitor final : public ResultSink {
 public:
  explicit RowVisitor(const VisitRow& visit) : visit_(visit) {}
  Result<> begin(const ResultHeader& /*header*/) override { return {}; }
  Result<> rows(const Batch& batch) override {
    for (std::size_t row = 0; row < batch.rows(); ++row) visit_(batch, row);
    return {};
  }

 private:
  const VisitRow& visit_;
};

}  // namespace

Result<> JobScope::ask(std::string query, const JobRequest& like, const RunJob& run, const VisitRow& visit) {
  JobRequest request{.kind = "sql",
                     .arguments = {std::move(query)},
                     .partial = like.partial,
                     .local = like.local,
                     .timeout = like.timeout,
                     .wait = like.wait};
  request.queue = like.queue;
  request.priority = like.priority;
  request.id = like.id;
  request.mandate = like.mandate;
  request.scope = this;
  RowVisitor sink(visit);
  const bool was_asking = std::exchange(asking_, true);
  const Result<JobReport> report = run(request, sink);
  asking_ = was_asking;
  GRIDFOLD_TRY(report);
  missing_.insert(missing_.end(), report->missing.begin(), report->missing.end());
  return {};
}

// The casts hold a peer's table of that name to these types.
Result<std::vector<Claim>> JobScope::claims_in(const std::string& ledger, const JobRequest& like, const RunJob& run) {
  if (claims_.contains(ledger)) return claims_.at(ledger);
  std::vector<Claim> all;
  const auto add = [&all](const Batch& batch, std::size_t row) {
    const std::vector<Column>& got = batch.columns;
    if (std::ranges::any_of(got, [row](const Column& column) { return column.is_null(row); })) return;
    all.push_back({std::string(got[0].text(row)), got[1].integers[row], got[2].integers[row], got[3].integers[row]});
  };
  sees_all_ = true;
  const Result<> asked = ask(
      "SELECT node, serial::BIGINT, min(ts), max(period_end::TIMESTAMP) FROM " + quoted_name(ledger) + " GROUP BY 1, 2",
      like, run, add);
  sees_all_ = false;
  GRIDFOLD_TRY(asked);
  std::vector<Claim>& winners = claims_[ledger];
  const Claims claims(std::move(all));
  for (const auto& [first, claim] : claims.winners()) winners.push_back(claim);
  return winners;
}

Result<> JobScope::prepare(wire::BriefT& brief, const JobRequest& like, const RunJob& run) {
  brief.all_results = sees_all_;
  if (period_ && !sees_all_) brief.period = {period_->read.first, period_->read.end};
  const Result<TableSchema> table = decode_schema(brief.table_schema);
  if (!table || table->kind == TableKind::text || sees_all_) return {};
  tables_.insert(table->name);
  if (table->kind != TableKind::readings) {
    const std::string ledger = table->kind == TableKind::results ? ledger_of(table->name) : table->name;
    GRIDFOLD_ASSIGN(const std::vector<Claim> claims, claims_in(ledger, like, run));
    for (const Claim& claim : claims) brief.claims.push_back({{}, claim.node, claim.first, claim.end});
  }
  brief.watch = watch_;
  return {};
}

std::vector<std::string> JobScope::ledgers() const {
  std::vector<std::string> names;
  for (const auto& [name, claims] : claims_) names.push_back(name);
  return names;
}

std::uint64_t JobScope::stood_in() const {
  std::uint64_t all = 0;
  for (const auto& [copy, readings] : stood_in_) all += readings;
  return all;
}

// A scan may skip splits, so a copy's count is never above what the digest of its origin will say.
void JobScope::note_scan(const Scan& scan) {
  for (const ColumnRange& range : scan.ranges) {
    const auto* low = range.low ? std::get_if<std::int64_t>(&*range.low) : nullptr;
    if (low != nullptr && range.column == kTimeColumn && !asking_) earliest_asked_ = std::min(earliest_asked_, *low);
  }
}

void JobScope::note_stage(const wire::BriefT& brief, const JobReport& report) {
  if (brief.stand_in != 0 && !brief.period.empty()) {
    const Result<TableSchema> table = decode_schema(brief.table_schema);
    if (!table || table->kind != TableKind::readings) return;
    std::uint64_t& readings = stood_in_[{brief.stand_in, table->name}];
    readings = std::max(readings, report.rows_scanned);
  }
  if (brief.watch.empty() || std::exchange(watch_, {}).empty()) return;
  for (const auto& [node, numbers] : report.digests) {
    const std::size_t spans = std::min(numbers.size() / 2, kMaxEdges);
    digests_.resize(std::max(digests_.size(), spans));
    for (std::size_t span = 0; span < spans; ++span) digests_[span] += {numbers[2 * span], numbers[2 * span + 1]};
  }
}

}  // namespace gridfold::standing
