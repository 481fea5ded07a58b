#include "agent/node/standing/standing_desk.hpp"

#include <fmt/ranges.h>

#include "agent/api/messages.hpp"
#include "agent/node/desk/job_book.hpp"
#include "agent/node/standing/job_draft.hpp"
#include "schema/text.hpp"

namespace gridfold::standing {
namespace {

const NodeMeans::Abandoned kPatient = [] { return false; };

// As the coordinator has them.
struct Schedule {
  wire::RollT roll;
  std::vector<Job> all;
  std::vector<Job> running;
};

double cores_of(std::int64_t microcores) { return static_cast<double>(microcores) / kMicrocores; }

Result<Schedule> read_schedule(const NodeMeans& node, std::vector<std::string> further_hosts = {}) {
  Schedule schedule;
  GRIDFOLD_ASSIGN(schedule.roll, node.call_roll({.with_jobs = true, .hosts = std::move(further_hosts)}, kPatient));
  const auto read = [&](const auto& done) { done(read_jobs(schedule.roll.jobs, node.membership.trust())); };
  GRIDFOLD_ASSIGN(schedule.all, node.await<std::vector<Job>>(read, kPatient));
  std::ranges::copy_if(schedule.all, std::back_inserter(schedule.running),
                       [](const Job& job) { return job.fault.empty(); });
  return schedule;
}

std::string second_text(const Job& job, std::int64_t second) {
  return timestamp_text(second * kNanosPerSecond, job.cadence.zone());
}

std::string shortfall_text(const Job& job, const Shortfall& lack) {
  return fmt::format("{} needs {:g} cores from {} to {}, and no host has more than {:g} free for all of that",
                     job.settings.name, cores_of(job.settings.microcores), second_text(job, lack.start),
                     second_text(job, lack.end), cores_of(lack.most_free));
}

// Neighbouring slices on one node are one turn. A job that was over before the plan began has none.
std::vector<StandingList::Turn> turns_of(const Job& job, std::span<const Slice> slices, const wire::RollT& roll) {
  std::vector<StandingList::Turn> turns;
  if (job.settings.end && job.cadence.start_of(*job.settings.end) <= job.settings.added) return turns;
  for (const auto& [part, node] : slices) {
    const std::string& name = roll.hosts[node].name;
    if (turns.empty() || turns.back().node != name) turns.push_back({name, second_text(job, part.start)});
    turns.back().until = second_text(job, part.end);
  }
  if (!turns.empty() && !job.settings.end) turns.back().until.clear();
  return turns;
}

std::string state_on(const std::string& host, const Job& job, const wire::RollT& roll) {
  const auto found = std::ranges::find(roll.hosts, host, &wire::RollHostT::name);
  if (found == roll.hosts.end()) return "no host is up";
  const auto state = std::ranges::find(found->states, job.settings.name, &wire::StandingStateT::job);
  return state == found->states.end() ? "starting" : state->state;
}

StandingList list_of(const Schedule& schedule) {
  const wire::RollT& roll = schedule.roll;
  StandingList list{method_of(schedule.running).text()};
  const std::optional<Rota> rota = roll.hosts.empty() ? std::nullopt : std::optional(rota_of(schedule.running, roll));
  const std::vector<std::string> hosts = rota ? hosts_now(*rota, roll) : std::vector<std::string>();
  std::size_t place = 0;
  for (const Job& job : schedule.all) {
    const wire::StandingJobT& set = job.settings;
    const JobRequest request = api::parse_call<api::JobCall>(set.request).value_or(api::JobCall()).request;
    const std::string text =
        fmt::format("{}{}", request.kind == "sql" ? "" : request.kind + " ", fmt::join(request.arguments, " "));
    list.jobs.push_back({set.name, text, set.every, set.zone, set.into, set.topic, cores_of(set.microcores)});
    StandingList::Job& line = list.jobs.back();
    line.hosts = set.hosts;
    line.state = job.fault.empty() ? "no host is up" : job.fault;
    if (!job.fault.empty() || !rota) continue;
    line.host = hosts[place];
    line.state = state_on(line.host, job, roll);
    if (rota->placement().refused.contains(place)) line.state += "; its reservation no longer fits";
    line.plan = turns_of(job, rota->placement().slices[place++], roll);
  }
  if (!rota) return list;
  list.hand_overs = rota->placement().hand_overs;
  for (std::size_t node = 0; node < roll.hosts.size(); ++node) {
    const wire::RollHostT& host = roll.hosts[node];
    list.hosts.push_back(
        {host.name, host.up, cores_of(host.microcores), rota->placement().loads[node] / kMicrocores / 3600});
  }
  return list;
}

// The plan is made afresh, so the one that is left out may be an older job.
Result<> check_fits(const Job& job, const Schedule& schedule) {
  const auto may_host = [&job](const wire::RollHostT& host) { return job.may_run_on(host); };
  if (std::ranges::none_of(schedule.roll.hosts, may_host)) {
    return fail(Errc::missing_node, "none of its hosts is up; see gridfold status, or name others with --hosts");
  }
  std::vector<Job> jobs = schedule.running;
  const Rota before = rota_of(jobs, schedule.roll);
  jobs.push_back(job);
  const Rota after = rota_of(jobs, schedule.roll);
  for (const auto& [place, lack] : after.placement().refused) {
    if (before.placement().refused.contains(place)) continue;
    return fail(Errc::limit, "{} does not fit: {}; lower --cores, remove a job, or add a host", job.settings.name,
                shortfall_text(jobs[place], lack));
  }
  return {};
}

// Fills in the voters where no operator could host. True where any host is only a member.
Result<bool> settle_hosts(std::vector<std::string>& hosts, const FleetStatus& fleet) {
  std::vector<std::string> storing;
  const bool needs_voters = hosts.empty() && std::ranges::count(fleet.nodes, "operator", &NodeStatus::role) == 0;
  for (const NodeStatus& node : fleet.nodes) {
    if (node.role != "client") storing.push_back(node.name);
    if (needs_voters && node.voter) hosts.push_back(node.name);
  }
  for (const std::string& name : hosts) {
    if (std::ranges::count(storing, name) > 0) continue;
    return fail(Errc::usage, "there is no node {} that can host; {}", name, suggest(name, storing, "nodes"));
  }
  return std::ranges::any_of(fleet.nodes, [&hosts](const NodeStatus& node) {
    return node.role == "member" && std::ranges::count(hosts, node.name) > 0;
  });
}

Result<> add_standing(const NodeMeans& node, StandingCall call) {
  GRIDFOLD_ASSIGN(const FleetStatus fleet, node.service.status());
  GRIDFOLD_ASSIGN(const bool for_members, settle_hosts(call.hosts, fleet));
  GRIDFOLD_ASSIGN(const Schedule schedule, read_schedule(node, call.hosts));
  GRIDFOLD_ASSIGN(const ChosenMethod method,
                  call.method.empty() ? method_of(schedule.running) : find_method(call.method));
  GRIDFOLD_TRY(check_beside({.settings = {.name = call.name, .into = call.into}}, schedule.all));
  GRIDFOLD_ASSIGN(Draft draft, draft_job(node, call, for_members, schedule.roll.now));
  draft.job.settings.method = method.text();
  GRIDFOLD_TRY(check_fits(draft.job, schedule));
  for (const TableSchema& table : draft.tables) GRIDFOLD_TRY(node.agree_on(table));
  draft.mandate.standing = pack(draft.job.settings);
  const auto record = [&](const auto& done) {
    node.membership.audit(node.membership.self(), "standing add " + call.name);
    const Trust& trust = std::as_const(node.membership).trust();
    node.membership.change_standing(
        call.name, trust.sign({.kind = Order::Kind::mandate, .number = new_job_id(), .brief = pack(draft.mandate)}),
        done);
  };
  return node.await<void>(record, kPatient);
}

Result<> remove_standing(const NodeMeans& node, const std::string& name) {
  GRIDFOLD_ASSIGN(const Schedule schedule, read_schedule(node));
  std::vector<std::string> names;
  for (const Job& job : schedule.all) names.push_back(job.settings.name);
  if (std::ranges::count(names, name) == 0) {
    return fail(Errc::unknown_name, "there is no standing job {}{}", name,
                names.empty() ? "" : "; " + suggest(name, names, "jobs"));
  }
  const auto record = [&](const auto& done) {
    node.membership.audit(node.membership.self(), "standing remove " + name);
    node.membership.change_standing(name, {}, done);
  };
  return node.await<void>(record, kPatient);
}

}  // namespace

Result<StandingList> serve_standing_call(const NodeMeans& node, const StandingCall& call) {
  if (call.action != "list") {
    if (call.action != "add" && call.action != "remove")
      return fail(Errc::usage, "the actions are add, list and remove");
    const auto check = [&](const auto& done) { done(node.membership.trust().check_operates("change standing jobs")); };
    GRIDFOLD_TRY(node.await<void>(check, kPatient));
    GRIDFOLD_TRY(call.action == "add" ? add_standing(node, call) : remove_standing(node, call.name));
  }
  return read_schedule(node).map(list_of);
}

}  // namespace gridfold::standing
