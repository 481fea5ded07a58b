#include "agent/node/standing/standing_job.hpp"

#include <algorithm>

#include "agent/node/standing/job_scope.hpp"
#include "schema/desk_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold::standing {
namespace {

// Every node stores them all.
constexpr std::size_t kMaxStandingJobs = 128;
constexpr std::size_t kMaxStandingBytes = 256'000;

Result<Job> unpack_job(const Bytes& signed_order) {
  GRIDFOLD_ASSIGN(const Order order, read_order(signed_order));
  GRIDFOLD_ASSIGN(const auto mandate, unpack<wire::MandateT>(order.brief, "a mandate"));
  Job job{.order = signed_order};
  GRIDFOLD_ASSIGN(job.settings, unpack<wire::StandingJobT>(mandate.standing, "a standing job"));
  return job;
}

std::string stopped_by(const Error& error) {
  return fmt::format("stopped: {}; remove it and add it again", error.message);
}

Change change_to(std::span<const Job> jobs) {
  wire::StandingJobsT all;
  for (const Job& job : jobs) all.jobs.push_back({.order = job.order});
  return {.put = {.extras = {{kStandingExtra, pack(all)}}}};
}

}  // namespace

std::string Job::ledger() const { return ledger_of(settings.into.empty() ? settings.name : settings.into); }

bool Job::names_host(const std::string& node) const { return std::ranges::count(settings.hosts, node) > 0; }

bool Job::may_run_on(const wire::RollHostT& host) const {
  return settings.hosts.empty() ? !host.only_by_name : names_host(host.name);
}

Bytes Job::watch(std::vector<PeriodNumber> edges) const {
  return pack(wire::WatchT{{}, settings.tables, settings.every, settings.zone, settings.overlap, std::move(edges)});
}

TimeWindow Job::times_read(PeriodNumber period) const {
  const TimeWindow window = window_of(period);
  return {window.first - settings.overlap, window.end + settings.overlap};
}

TimeWindow Job::window_of(PeriodNumber period) const {
  return {cadence.start_of(period), cadence.start_of(period + 1)};
}

// A job that is over is watched for as long again, counted from its adding if that was later.
Outlook Job::outlook_at(std::int64_t now) const {
  const std::int64_t length = cadence.usual_length();
  const std::int64_t watched = std::clamp<std::int64_t>((settings.late + length - 1) / length, 1, kMaxWatchedPeriods);
  const PeriodNumber current = cadence.period_at(now - settings.delay - settings.overlap);
  const PeriodNumber due = std::min(current, settings.end.value_or(current));
  const bool is_closed = current > std::max(due, cadence.period_at(settings.added)) + watched;
  return {.first = settings.first, .watched = is_closed ? due : due - watched, .due = due};
}

Bytes recorded_jobs(const Record& record) {
  return record.extras.contains(kStandingExtra) ? record.extras.at(kStandingExtra) : Bytes();
}

NodeNames usual_hosts(const Record& record) {
  NodeNames metered;
  NodeNames others;
  for (const auto& [id, member] : record.members) {
    if (member.role == MemberRole::operator_node) (member.metered ? metered : others).insert(member.name);
  }
  return others.empty() ? metered : others;
}

std::vector<Bytes> orders_in(ByteView recorded) {
  std::vector<Bytes> orders;
  auto all = unpack<wire::StandingJobsT>(recorded, "the standing jobs").value_or(wire::StandingJobsT());
  for (wire::SignedStandingJobT& entry : all.jobs) {
    if (orders.size() < kMaxStandingJobs) orders.push_back(std::move(entry.order));
  }
  return orders;
}

Result<Job> unchecked_job(const Bytes& order) {
  GRIDFOLD_ASSIGN(Job job, unpack_job(order));
  const Result<Cadence> cadence = Cadence::parse(job.settings.every, job.settings.zone);
  if (cadence) job.cadence = *cadence;
  if (!cadence) job.fault = stopped_by(cadence.error());
  return job;
}

NodeNames named_hosts(ByteView recorded) {
  NodeNames names;
  for (const Bytes& order : orders_in(recorded)) {
    if (const Result<Job> job = unpack_job(order)) names.insert(job->settings.hosts.begin(), job->settings.hosts.end());
  }
  return names;
}

std::vector<Job> read_jobs(ByteView recorded, const Trust& trust) {
  std::vector<Job> jobs;
  for (const Bytes& order : orders_in(recorded)) {
    Result<Job> job = unchecked_job(order);
    if (!job) continue;
    if (const auto genuine = trust.authorised(order, Order::Kind::mandate); !genuine)
      job->fault = stopped_by(genuine.error());
    jobs.push_back(std::move(*job));
  }
  return jobs;
}

Result<> check_beside(const Job& job, std::span<const Job> others) {
  for (const Job& other : others) {
    const std::string& name = other.settings.name;
    if (name == job.settings.name)
      return fail(Errc::conflict, "there is a standing job {} already; remove it first", name);
    if (other.ledger() == job.ledger())
      return fail(Errc::conflict, "the standing job {} writes {}; choose another table", name, job.ledger());
  }
  return {};
}

Result<std::optional<Change>> add_job(const Bytes& order, const Trust& trust) {
  GRIDFOLD_TRY(trust.authorised(order, Order::Kind::mandate));
  GRIDFOLD_ASSIGN(Job job, unpack_job(order));
  const Bytes recorded = recorded_jobs(trust.record());
  std::vector<Job> jobs = read_jobs(recorded, trust);
  if (std::ranges::count(jobs, order, &Job::order) > 0) return std::nullopt;
  GRIDFOLD_TRY(check_beside(job, jobs));
  if (jobs.size() == kMaxStandingJobs || recorded.size() + order.size() > kMaxStandingBytes) {
    return fail(Errc::limit, "a cluster has at most {} standing jobs, described in {}; remove one", kMaxStandingJobs,
                format_bytes(kMaxStandingBytes));
  }
  jobs.push_back(std::move(job));
  return change_to(jobs);
}

std::optional<Change> remove_job(const std::string& name, const Trust& trust) {
  std::vector<Job> jobs = read_jobs(recorded_jobs(trust.record()), trust);
  if (std::erase_if(jobs, [&name](const Job& job) { return job.settings.name == name; }) == 0) return std::nullopt;
  return change_to(jobs);
}

ChosenMethod method_of(std::span<const Job> jobs) {
  return find_method(jobs.empty() ? "" : jobs.back().settings.method).value_or(ChosenMethod{&kPrepartition});
}

Rota rota_of(std::span<const Job> jobs, const wire::RollT& roll) {
  Problem problem;
  for (const wire::RollHostT& host : roll.hosts) problem.capacities.push_back(host.microcores);
  std::int64_t since = 0;
  for (const Job& job : jobs) {
    const auto second_of = [&job](PeriodNumber period) { return job.cadence.start_of(period) / kNanosPerSecond; };
    const wire::StandingJobT& set = job.settings;
    problem.reservations.push_back({second_of(set.first), set.end ? second_of(*set.end) : kNoEnd, set.microcores});
    for (std::size_t node = 0; node < roll.hosts.size(); ++node) {
      if (!job.may_run_on(roll.hosts[node])) problem.reservations.back().barred.insert(node);
    }
    since = std::max(since, set.added / kNanosPerSecond);
  }
  return {std::move(problem), since, method_of(jobs)};
}

std::vector<std::string> hosts_now(const Rota& rota, const wire::RollT& roll) {
  std::vector<bool> up;
  for (const wire::RollHostT& host : roll.hosts) up.push_back(host.up);
  std::vector<std::string> names;
  for (const auto& host : rota.hosts_at(roll.now / kNanosPerSecond, up))
    names.push_back(host ? roll.hosts[*host].name : "");
  return names;
}

}  // namespace gridfold::standing
