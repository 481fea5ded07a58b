#include "tools/sim/simulation.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include "agent/net/network.hpp"
#include "schema/text.hpp"
#include "tools/sim/bounds.hpp"
#include "tools/sim/estimates.hpp"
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
    }
  }

  Result<Outcome> run(const std::string& policy) {
    const Bound bound = bound_of(model_.nodes);
    if (bound.seconds > lab::kMaxSeconds) return too_long();
    watch_slowdowns(bound);
    StageOrder order{.id = StageId{model_.dice["stage"].bits()}, .policy = policy};
    order.brief.kind = "simulated";
    order.brief.timeout_ms = kTimeoutMs;
    nodes_[model_.scenario.owner].act([&](JobRoles& roles, Instant now) { roles.owner().submit(order, now); });
    while (!ending && agenda.seconds() <= lab::kMaxSeconds && agenda.step()) {
    }
    if (!ending) return too_long();
    if (const auto* error = std::get_if<Error>(&*ending)) return Failure(*error);

    GRIDFOLD_TRY(check_counts());
    close_timeline();
    const Figures figures = figures_of(std::get<JobReport>(*ending), bound);
    return Outcome{figures, std::move(timeline)};
  }

 private:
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

  [[nodiscard]] Figures figures_of(const JobReport& report, Bound bound) const {
    Figures figures{.makespan_s = agenda.seconds(),
                    .bound_s = bound.seconds,
                    .recomputed_bound_s = recomputed_bound_,
                    .locality = report.locality,
                    .tasks = static_cast<double>(report.tasks),
                    .backups = static_cast<double>(std::ranges::count(timeline.backups(), true)),
                    .excess_mb = bound.excess_bytes / kMegabyte};
    for (const NodeModel& node : model_.nodes) figures.input_mb += node.data_bytes() / kMegabyte;
    for (const Transfer& transfer : timeline.transfers) figures.moved_mb += transfer.bytes / kMegabyte;
    figures.network_mb = figures.moved_mb + network_bytes_ / kMegabyte;
    return figures;
  }

  const Model& model_;
  Network network_;
  Estimates estimates_;
  std::deque<Node> nodes_;
  std::vector<ParcelId> parcels_;            // One for each transfer of the timeline.
  std::map<std::size_t, double> merged_by_;  // When each node will have merged the pieces that have reached it.
  std::optional<double> recomputed_bound_;
  double network_bytes_ = 0;  // All but inputs.
};

}  // namespace

Result<Outcome> simulate(const Model& model, const std::string& policy) { return Simulation(model).run(policy); }

}  // namespace gridfold::sim
