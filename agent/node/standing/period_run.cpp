#include "agent/node/standing/period_run.hpp"

#include <xxhash.h>

#include <algorithm>

#include "agent/api/messages.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "agent/node/standing/ledger.hpp"
#include "agent/node/standing/publisher.hpp"
#include "schema/text.hpp"

namespace gridfold::standing {
namespace {

constexpr std::size_t kMaxPublishedBytes = 4'000'000;  // It is held whole, here and by the broker.

// Rows of another job count only once its ledger claims them, so the claims over each period are part of its input.
Digest digest_of(std::span<const Claim> claims, TimeWindow window) {
  Digest digest;
  for (auto claim = std::ranges::upper_bound(claims, window.first, {}, &Claim::end);
       claim != claims.end() && claim->first < window.end; ++claim) {
    const std::array times{std::max(claim->first, window.first), std::min(claim->end, window.end)};
    digest.hash +=
        XXH3_64bits_withSeed(claim->node.data(), claim->node.size(), XXH3_64bits(times.data(), sizeof times));
  }
  return digest;
}

// The scope remembers claims, so those that are digested are those that the job has used.
Result<Findings> run_step(const Step& step, const Job& job, const JobRequest& request, const RunJob& run,
                          ResultSink& sink) {
  JobScope& scope = *request.scope;
  GRIDFOLD_ASSIGN(const JobReport report, run(request, sink));
  Findings found{.digests = scope.digests(), .stood_in = scope.stood_in()};
  found.digests.resize(step.edges.size() - 1);
  for (const MissingNode& node : report.missing) found.missing.insert(node.name);
  for (const std::string& ledger : job.settings.ledgers) {
    GRIDFOLD_ASSIGN(const std::vector<Claim> claims, scope.claims_in(ledger, request, run));
    for (std::size_t span = 0; span < found.digests.size(); ++span) {
      for (PeriodNumber period = step.edges[span]; period < step.edges[span + 1]; ++period)
        found.digests[span] += digest_of(claims, job.times_read(period));
    }
  }
  return found;
}

}  // namespace

Result<JobRequest> request_in(const Job& job, JobScope& scope) {
  GRIDFOLD_ASSIGN(api::JobCall call, api::parse_call<api::JobCall>(job.settings.request));
  if (is_deletion(call.request)) return fail(Errc::usage, "a standing job only reads; it cannot DELETE or DROP");
  if (call.request.local || call.request.detach)
    return fail(Errc::usage, "a standing job is neither local nor detached");
  call.request.zone = job.settings.zone;
  call.request.partial = true;
  call.request.exported = true;
  call.request.scope = &scope;
  return std::move(call.request);
}

JobScope scope_of(const Job& job, PeriodNumber period, Bytes watch) {
  return {Period{job.times_read(period), job.window_of(period).end}, std::move(watch)};
}

Result<> PeriodResult::begin(const ResultHeader& header) {
  fields_ = header.fields;
  if (!job_.settings.into.empty()) {
    GRIDFOLD_ASSIGN(TableSchema table, results_table(job_, fields_));
    table_.emplace(store_, job_, period_, std::move(table), fields_);
  }
  if (job_.settings.topic.empty()) return {};
  const TimeWindow window = job_.window_of(period_);
  message_ =
      fmt::format(R"({{"job":"{}","from":"{}","until":"{}","result":)", job_.settings.name,
                  timestamp_text(window.first, job_.cadence.zone()), timestamp_text(window.end, job_.cadence.zone()));
  json_ = api::kJsonFormat.open([this](std::string_view text) -> Result<> {
    if (message_.append(text).size() <= kMaxPublishedBytes) return {};
    return fail(Errc::limit, "a result to publish may take {}; use a shorter period, or --into",
                format_bytes(kMaxPublishedBytes));
  });
  return json_->begin(header);
}

Result<> PeriodResult::rows(const Batch& batch) {
  GRIDFOLD_ASSIGN(const Batch own, rows_of_period(job_, period_, fields_, batch));
  row_count_ += own.rows();
  if (table_) GRIDFOLD_TRY(table_->add(own));
  return json_ ? json_->rows(own) : Result<>();
}

Result<> PeriodResult::rehearse() {
  if (json_) GRIDFOLD_TRY(json_->finish());
  return table_ ? table_->rehearse() : Result<>();
}

Result<> PeriodResult::deliver(const std::function<bool()>& abandoned) {
  if (json_) {
    GRIDFOLD_TRY(json_->finish());
    GRIDFOLD_TRY(publish(job_.settings, store_.folder(), message_ + '}', abandoned));
  }
  return table_ ? table_->commit() : Result<>();
}

Result<> carry_out(const Step& step, Backlog& backlog, const Job& job, Store& store, const RunJob& run,
                   std::int64_t now, const std::function<bool()>& abandoned) {
  if (!step.period) {
    JobScope scope(std::nullopt, job.watch(step.edges));
    JobRequest search{.kind = "sql", .arguments = {"-- late rows for " + job.settings.name}, .partial = true};
    search.scope = &scope;
    HeaderOnly sink;
    GRIDFOLD_ASSIGN(const Findings found, run_step(step, job, search, run, sink));
    backlog.finish(step, found, std::nullopt);
    return {};
  }
  JobScope scope = scope_of(job, *step.period, job.watch(step.edges));
  PeriodResult result(store, job, *step.period);
  GRIDFOLD_ASSIGN(const JobRequest request, request_in(job, scope));
  GRIDFOLD_ASSIGN(const Findings found, run_step(step, job, request, run, result));
  const std::optional<std::int64_t> serial = backlog.judge(step, found, now / 1'000'000);
  if (serial) {
    GRIDFOLD_TRY(result.deliver(abandoned));
    GRIDFOLD_TRY(write_ledger(store, job, {*step.period, *serial, result.row_count(), Backlog::basis_of(step, found)}));
  }
  backlog.finish(step, found, serial);
  return {};
}

}  // namespace gridfold::standing
