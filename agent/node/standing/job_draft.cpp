#include "agent/node/standing/job_draft.hpp"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <charconv>
#include <cmath>

#include "agent/api/messages.hpp"
#include "agent/ingest/names.hpp"
#include "agent/node/jobs/task_pool.hpp"
#include "agent/node/standing/ledger.hpp"
#include "agent/node/standing/period_run.hpp"
#include "agent/node/standing/publisher.hpp"

namespace gridfold::standing {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxStandingNameBytes = 48;
constexpr Duration kUsualDelay = 30s;  // Three of a source's flushes.
constexpr Duration kUsualLate = 24h * 7;

Result<> check_plain_name(std::string_view name) {
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
  if (!name.empty() && name.size() <= kMaxStandingNameBytes && name[0] >= 'a' && std::ranges::all_of(name, is_plain))
    return {};
  return fail(Errc::usage, "\"{}\" is no name of up to {} small letters, digits and _, that starts with a letter", name,
              kMaxStandingNameBytes);
}

Result<std::int64_t> time_in(const std::string& text, const Zone& zone) {
  const std::optional<Stamp> stamp = parse_iso_stamp(text);
  if (!stamp || stamp->local < kEarliestTime || stamp->local > kLatestTime) {
    return fail(Errc::usage, "{} is not a time such as 2024-05-01 or 2024-05-01T08:00:00Z, from 1901 to 2199", text);
  }
  return stamp->offset ? stamp->local - *stamp->offset : zone.moments_of(stamp->local).first;
}

Result<std::int64_t> microcores_in(const std::string& text) {
  double cores = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, cores).ptr == end && cores > 0 && cores <= kMaxSlots)
    return std::llround(std::ceil(cores * kMicrocores));
  return fail(Errc::usage, "--cores is a number such as 0.25, above 0 and up to {}", kMaxSlots);
}

std::int64_t recipe_of(const Job& job, const JobRequest& request) {
  const std::string text =
      fmt::format("{} {} {} {} {} {} {}", job.cadence.usual_length(), job.settings.zone, job.settings.overlap,
                  request.kind, request.arguments, request.options, request.files);
  return static_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()));
}

Result<Job> job_as_asked(const StandingCall& call, const std::string& zone, std::int64_t now) {
  GRIDFOLD_TRY(check_plain_name(call.name));
  if (!call.into.empty()) GRIDFOLD_TRY(check_plain_name(call.into));
  if (call.into.empty() && call.publish.empty())
    return fail(Errc::usage, "say where results go: --into TABLE, or --publish TOPIC");
  Job job;
  GRIDFOLD_ASSIGN(job.cadence, Cadence::parse(call.every, zone));
  const Duration length(job.cadence.usual_length());
  if (call.overlap > length) return fail(Errc::usage, "--overlap is at most one period");
  wire::StandingJobT& set = job.settings;
  set = {.name = call.name,
         .every = call.every,
         .zone = zone,
         .delay = (call.delay > 0s ? call.delay : std::min(kUsualDelay, length / 2)).count(),
         .overlap = call.overlap.count(),
         .late = (call.late > 0s ? call.late : kUsualLate).count(),
         .hosts = call.hosts,
         .into = call.into,
         .key = call.key,
         .topic = call.publish,
         .broker = call.broker,
         .username = call.username,
         .password_file = call.password_file,
         .ca_file = call.ca_file,
         .added = now};
  set.recipe = recipe_of(job, call.job);
  GRIDFOLD_TRY(check_publishing(set));
  GRIDFOLD_ASSIGN(set.request, api::to_json(api::JobCall{call.job}));
  GRIDFOLD_ASSIGN(set.microcores, call.cores.empty() ? 0 : microcores_in(call.cores));
  GRIDFOLD_ASSIGN(const std::int64_t from, call.from.empty() ? now : time_in(call.from, job.cadence.zone()));
  set.first = job.cadence.period_at(from);
  if (call.until.empty()) return job;
  GRIDFOLD_ASSIGN(const std::int64_t until, time_in(call.until, job.cadence.zone()));
  if (until <= from) return fail(Errc::usage, "--until must be after --from, which is by default now");
  set.end = job.cadence.period_at(until - 1) + 1;
  return job;
}

// Its scope tells what it has read.
Result<JobScope> try_job(const NodeMeans& node, const Job& job, PeriodNumber period, ResultSink& sink,
                         bool in_own_zone) {
  JobScope scope = scope_of(job, period);
  GRIDFOLD_ASSIGN(JobRequest request, request_in(job, scope));
  if (!in_own_zone) request.zone.clear();
  GRIDFOLD_TRY(node.service.run(request, sink, [] { return false; }));
  return scope;
}

// A window that slides with now() would silently get only the period's readings. A fixed date is no such window.
Result<> check_looks_not_back(const NodeMeans& node, const Job& job, PeriodNumber period, const JobScope& tried) {
  constexpr Duration kClockChange = 1h;
  constexpr Duration kOverAYear = 24h * 400;
  const std::int64_t first = job.times_read(period).first;
  const bool has_days = Duration(job.cadence.usual_length()) >= 24h;
  if (tried.earliest_asked() >= first - (has_days ? kClockChange.count() : 0)) return {};
  HeaderOnly unused;
  GRIDFOLD_ASSIGN(const JobScope later,
                  try_job(node, job, job.cadence.period_at(first + kOverAYear.count()), unused, true));
  if (later.earliest_asked() == tried.earliest_asked()) return {};
  return fail(Errc::usage,
              "the query reaches back before its period, whose readings are all that it sees; keep each period's "
              "totals, and add those up when you query the results");
}

Result<> check_overlap(const Job& job, std::span<const Field> fields) {
  const auto is_time = [](const Field& field) { return normal_name(field.name) == kTimeColumn; };
  if (job.settings.overlap == 0 || std::ranges::any_of(fields, is_time)) return {};
  return fail(Errc::usage,
              "with --overlap, each result would also count its neighbours' readings; group by a column ts that "
              "divides the period, as in date_trunc('day', ts) AS ts");
}

std::vector<std::string> usual_key(const ResultHeader& header) {
  std::vector<std::string> key;
  for (const Field& field : header.fields) {
    const bool is_id = field.type == Type::integer && std::ranges::count(header.key, field.name) > 0;
    if (is_id || field.type == Type::text) key.push_back(normal_name(field.name));
  }
  return key;
}

// A job may go on with tables that the same job began. Nullopt where its ledger is new.
Result<std::optional<std::int64_t>> earliest_result(const NodeMeans& node, const Job& job) {
  const RunJob run = node.runner([] { return false; });
  const auto earliest = [&](const std::string& table,
                            const std::string& condition) -> Result<std::optional<std::int64_t>> {
    std::optional<std::int64_t> time;
    GRIDFOLD_TRY(JobScope().ask(
        fmt::format("SELECT ts FROM {} WHERE {} ORDER BY ts LIMIT 1", quoted_name(table), condition), {.partial = true},
        run, [&time](const Batch& batch, std::size_t row) { time = batch.columns[0].integers[row]; }));
    return time;
  };
  auto began = earliest(job.ledger(), "true");
  if (!began && began.error().code == Errc::unknown_name) return std::nullopt;
  if (!began || !*began) return began;
  const bool has_results = job.settings.into.empty() || earliest(job.settings.into, "false");
  const auto foreign = earliest(job.ledger(), fmt::format("recipe <> {}", job.settings.recipe));
  if (has_results && foreign && !*foreign) return began;
  return fail(Errc::conflict, "{} is left from another job; choose another table, or DROP TABLE it and its results",
              job.ledger());
}

// Members run the same plans for every period, so those must not depend on it.
Result<wire::MandateT> plans_for_members(const NodeMeans& node, const Job& job) {
  const auto plan_for = [&](PeriodNumber period) {
    JobScope scope = scope_of(job, period);
    return request_in(job, scope).and_then(node.plan_mandate);
  };
  Result<wire::MandateT> plans = plan_for(0);
  const Result<wire::MandateT> later = plans ? plan_for(job.cadence.period_at(kLatestTime)) : plans;
  if (!later && later.error().code != Errc::unsupported) return Failure(later.error());
  if (!later || pack(*plans) != pack(*later)) {
    return fail(Errc::unsupported,
                "a member cannot host a job with rounds, now() or a subquery in an expression; use a join, or name "
                "operators with --hosts");
  }
  plans->tables.push_back({.name = job.ledger(), .schema = encode_schema(ledger_table(job))});
  if (!job.settings.into.empty())
    plans->tables.push_back({.name = job.settings.into, .schema = job.settings.into_schema});
  return plans;
}

}  // namespace

// The first trial learns the zone and the columns. The second is the job as it will run, and is the one measured.
Result<Draft> draft_job(const NodeMeans& node, const StandingCall& call, bool for_members, std::int64_t now) {
  const bool has_zone = !call.job.zone.empty();
  HeaderOnly first;
  GRIDFOLD_ASSIGN(Job job, job_as_asked(call, has_zone ? call.job.zone : "UTC", now));
  GRIDFOLD_ASSIGN(const JobScope trial, try_job(node, job, job.outlook_at(now).due - 1, first, has_zone));
  if (!has_zone && !first.header.zone.empty()) {
    GRIDFOLD_ASSIGN(job, job_as_asked(call, first.header.zone, now));
  }
  wire::StandingJobT& set = job.settings;
  const std::set<std::string>& read = trial.tables();
  if (read.contains(job.ledger()) || read.contains(set.into))
    return fail(Errc::usage, "a standing job cannot read the table that it writes");
  GRIDFOLD_TRY(check_overlap(job, first.header.fields));
  set.tables = {read.begin(), read.end()};
  set.ledgers = trial.ledgers();
  if (set.key.empty()) set.key = usual_key(first.header);
  GRIDFOLD_ASSIGN(const std::optional<std::int64_t> began, earliest_result(node, job));
  if (began && call.from.empty()) set.first = std::min(set.first, job.cadence.period_at(*began));

  const PeriodNumber period = job.outlook_at(now).due - 1;
  const Duration before = thread_cpu_time();
  PeriodResult result(node.store, job, period);
  GRIDFOLD_ASSIGN(const JobScope seen, try_job(node, job, period, result, true));
  GRIDFOLD_TRY(result.rehearse());
  const double share = to_seconds(thread_cpu_time() - before) / to_seconds(Duration(job.cadence.usual_length()));
  if (set.microcores == 0) set.microcores = std::llround(share * kMicrocores) + 1;
  GRIDFOLD_TRY(check_looks_not_back(node, job, period, seen));

  Draft draft{.tables = {ledger_table(job)}};
  if (!set.into.empty()) {
    GRIDFOLD_ASSIGN(const TableSchema results, results_table(job, first.header.fields));
    set.into_schema = encode_schema(results);
    draft.tables.insert(draft.tables.begin(), results);  // The likelier to clash comes first.
  }
  draft.mandate.plan = std::make_unique<wire::SignedPlanT>();
  if (for_members) {
    GRIDFOLD_ASSIGN(draft.mandate, plans_for_members(node, job));
  }
  draft.job = std::move(job);
  return draft;
}

}  // namespace gridfold::standing
