#include "agent/node/standing/period_run.hpp"

#include "agent/api/messages.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "agent/node/standing/ledger.hpp"
#include "agent/node/standing/publisher.hpp"
#include "schema/text.hpp"

namespace gridfold::standing {
namespace {

constexpr std::size_t kMaxPublishedBytes = 4'000'000;  // It is held whole, here and by the broker.

Findings findings_of(const Step& step, const JobScope& scope, const std::vector<MissingNode>& missing) {
  Findings found{scope.digests()};
  found.digests.resize(step.edges.size() - 1);
  for (const MissingNode& node : missing) found.missing.insert(node.name);
  return found;
}

}  // namespace

Result<JobRequest> request_in(const Job& job, JobScope& scope) {
  GRIDFOLD_ASSIGN(api::JobCall call, api::parse_json<api::JobCall>(job.settings.request));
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
    GRIDFOLD_ASSIGN(const JobReport report, run(search, sink));
    backlog.finish(step, findings_of(step, scope, report.missing), std::nullopt);
    return {};
  }
  JobScope scope = scope_of(job, *step.period, job.watch(step.edges));
  PeriodResult result(store, job, *step.period);
  GRIDFOLD_ASSIGN(const JobRequest request, request_in(job, scope));
  GRIDFOLD_ASSIGN(const JobReport report, run(request, result));
  const Findings found = findings_of(step, scope, report.missing);
  const std::optional<std::int64_t> serial = backlog.judge(step, found, now / 1'000'000);
  if (serial) {
    GRIDFOLD_TRY(result.deliver(abandoned));
    GRIDFOLD_TRY(write_ledger(store, job, {*step.period, *serial, result.row_count(), Backlog::basis_of(step, found)}));
  }
  backlog.finish(step, found, serial);
  return {};
}

}  // namespace gridfold::standing
