#include "agent/node/standing/standing_host.hpp"

#include <algorithm>

#include "agent/node/log.hpp"
#include "agent/node/standing/ledger.hpp"
#include "agent/node/standing/period_run.hpp"
#include "coordinator/trust/deletion_log.hpp"
#include "schema/text.hpp"

namespace gridfold::standing {
namespace {

using namespace std::chrono_literals;

constexpr int kStepsPerBatch = 16;      // Then other jobs have their turn, and the host rests for as long as it worked.
constexpr Duration kLongestBatch = 2s;  // No step begins later.
constexpr Duration kLongestRest = 30s;  // Bounds how long a lost host goes unnoticed. Also the pause after a failure.
constexpr Duration kLongestSearchGap = 1h;
constexpr std::size_t kMaxStateBytes = 400;  // It travels in heartbeats.

Duration within_a_period(const Job& job, Duration longest) {
  return std::min(Duration(job.cadence.usual_length()), longest);
}

Duration time_to_next_look(const Job& job, std::int64_t now) {
  const Outlook outlook = job.outlook_at(now);
  if (outlook.watched == outlook.due) return kLongestRest;
  const std::int64_t lagged = now - job.settings.delay - job.settings.overlap;
  return std::min(Duration(job.window_of(job.cadence.period_at(lagged)).end - lagged), kLongestRest);
}

std::string state_text(const Backlog::Tally& tally) {
  const auto periods = [](std::int64_t count) { return counted(static_cast<std::uint64_t>(count), "period"); };
  std::string text = tally.to_run == 0 ? "up to date" : periods(tally.to_run) + " to run";
  if (tally.incomplete > 0) text += fmt::format("; {} without a node", periods(tally.incomplete));
  if (tally.outlasting > 0) text += fmt::format("; {} not redone, since readings are gone", periods(tally.outlasting));
  return text;
}

std::vector<std::string> inputs_of(const Job& job) {
  std::vector<std::string> tables = job.settings.tables;
  tables.insert(tables.end(), job.settings.ledgers.begin(), job.settings.ledgers.end());
  return tables;
}

}  // namespace

void StandingHost::on_fleet_change() {
  const Membership& membership = node_.membership;
  const Record& record = membership.record();
  const Member& self = *record.find(membership.self());
  const Bytes recorded = recorded_jobs(record);
  Orders orders{.last_deletion = next_deletion(record), .is_operator = self.role == MemberRole::operator_node};
  if (usual_hosts(record).contains(self.name) || named_hosts(recorded).contains(self.name))
    orders.jobs = read_jobs(recorded, membership.trust());
  std::set<std::string> stopped;
  for (const Job& job : orders.jobs) {
    if (job.fault.empty()) continue;
    stopped.insert(job.settings.name);
    if (!stopped_.contains(job.settings.name)) log_event("standing job {}: {}", job.settings.name, job.fault);
  }
  stopped_ = std::move(stopped);
  std::erase_if(orders.jobs, [](const Job& job) { return !job.fault.empty(); });
  const std::scoped_lock lock(mutex_);
  if (!orders.jobs.empty() && !stop_.stop_requested() && !thread_.joinable()) thread_ = std::thread([this] { work(); });
  orders_ = std::move(orders);
  has_news_ = true;
  woken_.notify_one();
}

void StandingHost::stop() {
  stop_.request_stop();
  std::unique_lock lock(mutex_);
  std::thread thread = std::move(thread_);
  lock.unlock();
  if (thread.joinable()) thread.join();
}

std::map<std::string, std::string> StandingHost::states() const {
  const std::scoped_lock lock(mutex_);
  return states_;
}

void StandingHost::work() {
  std::unique_lock lock(mutex_);
  while (!stop_.stop_requested()) {
    const Orders orders = orders_;
    has_news_ = false;
    lock.unlock();
    const Duration rest = work_once(orders);
    lock.lock();
    woken_.wait_for(lock, stop_.get_token(), rest, [this] { return has_news_; });
  }
}

Duration StandingHost::work_once(const Orders& orders) {
  wire::RollCallT call;
  for (const Job& job : orders.jobs) {
    call.tables.push_back(job.ledger());
    std::ranges::move(inputs_of(job), std::back_inserter(call.tables));
  }
  const Result<wire::RollT> roll = orders.jobs.empty() ? wire::RollT() : node_.call_roll(call, stopping_);
  if (!roll) return 1s;
  const Instant began = EventLoop::now();
  const std::vector<std::string> hosts = roll->hosts.empty() ? std::vector<std::string>(orders.jobs.size())
                                                             : hosts_now(rota_of(orders.jobs, *roll), *roll);

  std::map<Bytes, Duty> duties;
  std::map<std::string, std::string> states;
  Duration rest = kLongestRest;
  bool has_more = false;
  std::size_t table = 0;
  for (std::size_t place = 0; place < orders.jobs.size(); ++place) {
    const Job& job = orders.jobs[place];
    Outlook outlook = job.outlook_at(roll->now);
    outlook.down = {roll->down.begin(), roll->down.end()};
    outlook.ledger_mark = roll->others_marks[table++] + orders.last_deletion;
    for (const std::size_t end = table + inputs_of(job).size(); table < end; ++table)
      outlook.input_mark += roll->marks[table];
    rest = std::min(rest, time_to_next_look(job, roll->now));
    if (hosts[place] != node_.store.node_name()) continue;
    Duty& duty = duties[job.order] = std::move(duties_[job.order]);
    has_more |= run_batch(job, outlook, *roll, node_.runner(stopping_, orders.is_operator ? Bytes() : job.order), duty);
    states[job.settings.name] =
        duty.fault.empty() && duty.backlog ? state_text(duty.backlog->tally(outlook)) : duty.fault;
  }
  duties_ = std::move(duties);
  const Duration worked = EventLoop::now() - began;
  const std::scoped_lock lock(mutex_);
  states_ = std::move(states);
  return std::min(rest - worked, has_more ? worked : rest);
}

// True where it stopped with more to do.
bool StandingHost::run_batch(const Job& job, const Outlook& outlook, const wire::RollT& roll, const RunJob& run,
                             Duty& duty) {
  const Instant began = EventLoop::now();
  if (began < duty.paused_until) return false;
  const auto pause = [&](const std::string& what, const Error& error) {
    const std::string fault = fmt::format("{} failed: {}", what, error.message).substr(0, kMaxStateBytes);
    if (std::exchange(duty.fault, fault) != fault && !stopping_())
      log_event("standing job {}: {}", job.settings.name, fault);
    duty.paused_until = EventLoop::now() + within_a_period(job, kLongestRest) / 2;
    return false;
  };
  if (!duty.backlog || duty.backlog->is_outdated(outlook)) {
    Result<Ledger> ledger = read_ledger(node_.store, job, outlook, roll, run);
    if (!ledger) return pause("reading " + job.ledger(), ledger.error());
    duty.backlog.emplace(node_.store.node_name(), std::move(*ledger), outlook,
                         2 * within_a_period(job, kLongestSearchGap / 2));
  }
  for (int steps = 0; steps < kStepsPerBatch && (steps == 0 || EventLoop::now() < began + kLongestBatch); ++steps) {
    const std::optional<Step> step = duty.backlog->next(outlook, EventLoop::now());
    if (!step) {
      if (duty.backlog->tally(outlook).to_run == 0) duty.fault.clear();
      return false;
    }
    const Result<> done = carry_out(*step, *duty.backlog, job, node_.store, run, roll.now, stopping_);
    node_.after_write();
    if (done) continue;
    duty.backlog->fail(*step);
    if (!step->period) return pause("the search for late rows", done.error());
    return pause("the period from " + timestamp_text(job.cadence.start_of(*step->period), job.cadence.zone()),
                 done.error());
  }
  return true;
}

}  // namespace gridfold::standing
