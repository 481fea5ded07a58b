#include "tools/sim/simulation.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include "agent/net/network.hpp"
#include "schema/text.hpp"
#include "tools/sim/bounds.hpp"
#include "tools/sim/estimates.hpp"
#include "tools/sim/machine.hpp"
#include "tools/sim/network.hpp"
#include "tools/sim/node.hpp"

namespace gridfold::sim {
namespace {

// Long, so that a slow or stalled link shows in the makespan and does not fail the job. No simulated node dies.
constexpr std::uint32_t kTimeoutMs = 600'000;

Failure too_long() {
  return fail(Errc::limit, "the job would take over {} s; give it fewer tasks or faster nodes",
              format_count(static_cast<std::uint64_t>(lab::kMaxSeconds)));
}

class Simulation : private World {
 public:
  explicit Simulation(const Model& model) : model_(model), network_(model, agenda), estimates_(model, agenda) {
    FleetState fleet{id_of(model.scenario.coordinator), Term{1}};
    for (const NodeModel& node : model.nodes) fleet.members.push_back(node.self);
    for (const NodeModel& node : model.nodes) {
      nodes_.emplace_back(node, static_cast<World&>(*this), model.dice[nodes_.size()]["snapshot"].bits());
      nodes_.back().act([&](JobRoles& roles, Instant now) { roles.set_fleet(fleet, estimates_, now); });
      if (const auto& workload = model.scenario.workload) {
        machines_.emplace_back(node, workload->background, model.dice[machines_.size()]["background"], agenda);
      }
    }
    if (!machines_.empty()) sample_loads_soon();
  }

  Result<Outcome> run(const std::string& policy) {
    const Bound bound = bound_of(model_.nodes);
    if (bound.seconds > lab::kMaxSeconds) return too_long();
    watch_slowdowns(bound);
    for (std::uint32_t job = 0; job < model_.jobs.size(); ++job) ask(job, policy);
    while (!failure_ && !asked_.empty() && agenda.seconds() <= lab::kMaxSeconds && agenda.step()) {
    }
    if (failure_) return Failure(*failure_);
    if (!asked_.empty()) return too_long();

    GRIDFOLD_TRY(check_counts());
    close_timeline();
    const Figures figures = figures_of(bound);
    return Outcome{figures, std::move(timeline)};
  }

 private:
  void ask(std::uint32_t number, const std::string& policy) {
    const JobModel& job = model_.jobs[number];
    StageOrder order{.id = StageId{model_.dice["stage"].bits() + (std::uint64_t{number} << 32U)}, .policy = policy};
    order.brief.kind = job.sort.kind;
    order.brief.timeout_ms = kTimeoutMs;
    order.brief.job_id = number + 1;
    order.brief.queue = job.sort.queue;
    order.brief.priority = job.sort.priority;
    asked_[order.id] = job.asked_s;
    agenda.at(instant_at(job.asked_s), [this, order] {
      nodes_[model_.scenario.owner].act([&](JobRoles& roles, Instant now) { roles.owner().submit(order, now); });
    });
  }

  void on_ended(StageId stage) override {
    job_seconds_.push_back(agenda.seconds() - asked_.extract(stage).mapped());
    if (const auto* report = std::get_if<JobReport>(&*ending)) {
      for (const NodeShare& node : report->nodes) borrowed_tasks_ += static_cast<double>(node.tasks_borrowed);
      tasks_ += static_cast<double>(report->tasks);
    } else {
      failure_ = std::get<Error>(*ending);
    }
  }

  [[nodiscard]] TaskRange tasks_of(const NodeModel& node, const wire::BriefT& brief) const override {
    return model_.jobs[brief.job_id - 1].tasks[place_of(node.self.id)];
  }

  void compute(const NodeModel& node, RunId run, double bytes, Action done) override {
    if (machines_.empty()) return World::compute(node, run, bytes, std::move(done));
    machines_[place_of(node.self.id)].compute(run, bytes, std::move(done));
  }

  void stop_computing(const NodeModel& node, RunId run) override {
    if (!machines_.empty()) machines_[place_of(node.self.id)].stop(run);
  }

  void sample_loads_soon() {
    agenda.at(agenda.now() + kLoadSampleGap, [this] {
      overloaded_ = {};
      for (std::size_t place = 0; place < nodes_.size(); ++place) {
        nodes_[place].act([&](JobRoles& roles, Instant now) {
          roles.worker().observe(machines_[place].sample(), now);
          overloaded_ += roles.worker().queue().machine().overloaded_for();
        });
      }
      sample_loads_soon();
    });
  }

  Action arrival(NodeId from, JobEnvelope envelope) {
    return [this, from, envelope = std::move(envelope)]() mutable {
      nodes_[place_of(envelope.to)].receive(from, std::move(envelope.message));
    };
  }

  void send_control(NodeId from, JobEnvelope envelope) override {
    const auto bytes = static_cast<double>(wire_bytes(encode_job_message(envelope.message).size()));
    const std::size_t to = place_of(envelope.to);
    network_bytes_ += bytes;
    network_.send_control(place_of(from), to, bytes, arrival(from, std::move(envelope)));
  }

  void send_bulk(NodeId from, JobEnvelope envelope, double bytes, Action on_receipt) override {
    const std::size_t to = place_of(envelope.to);
    const auto* input = std::get_if<wire::InputT>(&envelope.message.body);
    if (input == nullptr) {
      network_bytes_ += bytes;
      Action merge = [=, this, receive = arrival(from, std::move(envelope))] {
        merged_by_[to] = model_.nodes[to].speed.end_of(bytes, std::max(merged_by_[to], agenda.seconds()));
        agenda.at(instant_at(merged_by_[to]), receive);
      };
      network_.send_bulk(place_of(from), to, {bytes, std::move(merge), std::move(on_receipt)});
      return;
    }
    const TaskName name{static_cast<std::uint32_t>(place_of(from)), input->attempt.task()};
    Action arrive = [this, entry = timeline.transfers.size(), receive = arrival(from, std::move(envelope))] {
      timeline.transfers[entry].end = agenda.seconds();
      receive();
    };
    timeline.transfers.push_back({{name, to, agenda.seconds()}, bytes});
    parcels_.push_back(network_.send_bulk(name.holder, to, {bytes, std::move(arrive), std::move(on_receipt)}));
  }

  bool cancel_input(TaskName name, NodeId taker) override {
    for (std::size_t entry = timeline.transfers.size(); entry-- > 0;) {
      Transfer& transfer = timeline.transfers[entry];
      if (transfer.name != name || transfer.node != place_of(taker)) continue;
      const double unsent = network_.unsent(name.holder, transfer.node, parcels_[entry]);
      if (!network_.cancel(name.holder, transfer.node, parcels_[entry])) return false;
      transfer.bytes -= unsent;
      transfer.end = agenda.seconds();
      return true;
    }
    return false;
  }

  Result<> check_counts() {
    std::ranges::sort(merged, {}, &TaskOutput::name);
    auto output = merged.begin();
    for (std::uint32_t holder = 0; holder < model_.nodes.size(); ++holder) {
      for (std::uint32_t task = 0; task < model_.nodes[holder].tasks.size(); ++task) {
        PartSet parts = 0;
        std::uint32_t count = 0;
        for (; output != merged.end() && output->name == TaskName{holder, task}; ++output) {
          parts |= output->parts;
          count += static_cast<std::uint32_t>(std::popcount(output->parts));
        }
        if (parts == kAllParts && count == kKeyParts) continue;
        return fail(Errc::corrupt, "task {} of {} was not counted exactly once; this is a fault in gridfold", task,
                    model_.nodes[holder].self.name);
      }
    }
    return {};
  }

  // The bytes that have left so far, in each transfer of the timeline.
  [[nodiscard]] std::vector<double> sent() const {
    std::vector<double> bytes;
    for (const Transfer& transfer : timeline.transfers) {
      bytes.push_back(transfer.bytes - network_.unsent(transfer.name.holder, transfer.node, parcels_[bytes.size()]));
    }
    return bytes;
  }

  void watch_slowdowns(Bound bound) {
    for (const NodeModel& node : model_.nodes) {
      if (node.speed.slow_at == kForever) continue;
      recomputed_bound_ = bound.seconds;  // Stays where the job ends first.
      agenda.at(instant_at(node.speed.slow_at),
                [this] { recomputed_bound_ = bound_from_state(model_.nodes, agenda.seconds(), timeline, sent()); });
    }
  }

  // What is still under way when the job ends stops there.
  void close_timeline() {
    for (Run& run : timeline.runs) run.end = std::min(run.end, agenda.seconds());
    const std::vector<double> bytes = sent();
    for (std::size_t entry = 0; entry < bytes.size(); ++entry) {
      timeline.transfers[entry].end = std::min(timeline.transfers[entry].end, agenda.seconds());
      timeline.transfers[entry].bytes = bytes[entry];
    }
  }

  [[nodiscard]] Figures figures_of(Bound bound) const {
    Figures figures{.makespan_s = agenda.seconds(),
                    .bound_s = bound.seconds,
                    .recomputed_bound_s = recomputed_bound_,
                    .locality = tasks_ > 0 ? 1 - borrowed_tasks_ / tasks_ : 1,
                    .tasks = tasks_,
                    .backups = static_cast<double>(std::ranges::count(timeline.backups(), true)),
                    .excess_mb = bound.excess_bytes / kMegabyte};
    for (const NodeModel& node : model_.nodes) figures.input_mb += node.data_bytes() / kMegabyte;
    for (const Transfer& transfer : timeline.transfers) figures.moved_mb += transfer.bytes / kMegabyte;
    figures.network_mb = figures.moved_mb + network_bytes_ / kMegabyte;
    figures.jobs = static_cast<double>(job_seconds_.size());
    for (const double seconds : job_seconds_) figures.mean_job_s += seconds / figures.jobs;
    figures.slowest_job_s = std::ranges::max(job_seconds_);
    figures.overloaded_s = to_seconds(overloaded_) / static_cast<double>(nodes_.size());
    return figures;
  }

  const Model& model_;
  Network network_;
  Estimates estimates_;
  std::deque<Node> nodes_;
  std::deque<Machine> machines_;     // One for each node, under a workload.
  std::map<StageId, double> asked_;  // The jobs that have not ended, and when each comes.
  std::vector<double> job_seconds_;
  std::optional<Error> failure_;
  double tasks_ = 0;
  double borrowed_tasks_ = 0;
  Duration overloaded_{};                    // Of all nodes, added up.
  std::vector<ParcelId> parcels_;            // One for each transfer of the timeline.
  std::map<std::size_t, double> merged_by_;  // When each node will have merged the pieces that have reached it.
  std::optional<double> recomputed_bound_;
  double network_bytes_ = 0;  // All but inputs.
};

}  // namespace

Result<Outcome> simulate(const Model& model, const std::string& policy) { return Simulation(model).run(policy); }

}  // namespace gridfold::sim
