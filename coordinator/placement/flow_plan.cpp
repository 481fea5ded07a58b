// A deadline gives each node an excess, the tasks that it cannot finish, or room. The deadline holds if the excesses
// can be carried to the room in time, which is a transportation problem. Bisection finds the earliest that holds.
#include "coordinator/placement/flow_plan.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "coordinator/placement/bound.hpp"

namespace gridfold {
namespace {

// A smaller gain is lost in the noise of the estimates, and would cost traffic for nothing.
constexpr double kMinGainSeconds = 0.05;

constexpr double kPrecision = 2e-4;  // Of the deadline, relative.

// The first deadline tried is this share over the fluid bound, and each next one this many times as far over it.
constexpr double kFirstSlack = 0.02;
constexpr double kSlackGrowth = 4;

// What a loan's messages and the keeping apart of its output cost each end, in a node's time. It is generous on a
// server, so as to hold on a gateway too.
constexpr double kLoanWorkSeconds = 0.25e-3;

// A taker makes a task's output apart and then merges it, at about this cost for each byte over that of a byte of
// input.
constexpr double kOutputWork = 0.5;

// A loan that saves less of a task's time is as likely to lose, given the error of both estimates.
constexpr double kLeastRelief = 0.45;

double loan_work_seconds(const NodeLoad& end, double bytes) {
  return kLoanWorkSeconds + bytes / end.transfer_speed.value;
}

// How many tasks of `task_bytes` the node can end within `deadline`, after `bytes_before`. The last has one slot only.
double tasks_within(const NodeLoad& node, double deadline, double bytes_before, double task_bytes) {
  const double bytes = node.speed.value * (deadline - node.delivery_seconds) - bytes_before;
  return bytes / task_bytes - (node.slots - 1);
}

double seconds_alone(const NodeLoad& node) {
  const double bytes = node.in_hand.bytes + node.queued.bytes + (node.slots - 1) * node.task_bytes();
  return node.seconds_for(bytes) + node.delivery_seconds;
}

// What a holder gains by lending a task, as a share of the task's time. Zero where it is better run than lent.
double relief(const NodeLoad& holder) {
  const double bytes = holder.task_bytes();
  const double saved = bytes > 0 ? 1 - loan_work_seconds(holder, bytes) / holder.seconds_for(bytes) : 0;
  return saved >= kLeastRelief ? saved : 0;
}

// No plan ends sooner. What a node has in hand may yet be backed up, whatever its uplink.
double fluid_bound(const StageView& view) {
  std::vector<NodeCapacity> nodes;
  nodes.reserve(view.nodes.size());
  for (const NodeLoad& node : view.nodes) {
    nodes.push_back({.data = node.queued.bytes + (node.queued.tasks > 0 ? node.in_hand.bytes : 0),
                     .speed = node.speed.value,
                     .uplink = node.uplink.value,
                     .downlink = node.downlink.value});
  }
  return bound_seconds(nodes);
}

// For deadlines up to `horizon`. The nearer that is, the fewer pairs of a holder and a taker there are to weigh.
class Transport {
 public:
  Transport(const StageView& view, double horizon) : view_(view), paths_(view.nodes.size()) {
    for (std::size_t index = 0; index < view.nodes.size(); ++index) {
      if (view.nodes[index].may_take && room_within(view.nodes[index], horizon) > 0) takers_.push_back(index);
    }
  }

  // Improves on `plan` by bisection.
  FlowPlan tighten(FlowPlan plan, double too_soon) {
    while (plan.seconds - too_soon > plan.seconds * kPrecision) {
      const double middle = (too_soon + plan.seconds) / 2;
      if (std::optional<FlowPlan> sooner = fit(middle)) {
        plan = std::move(*sooner);
      } else {
        too_soon = middle;
      }
    }
    return plan;
  }

  // Greedy: the holders with the least uplink to spare choose first, each its quickest paths. nullopt where that fails.
  std::optional<FlowPlan> fit(double deadline) {
    FlowPlan plan{.seconds = deadline};
    const std::vector<Excess> excesses = excesses_at(deadline);
    for (const Excess& excess : excesses) plan.moved_bytes += excess.tasks * view_.nodes[excess.holder].task_bytes();
    if (plan.moved_bytes > view_.movable_bytes) return std::nullopt;
    received_.assign(view_.nodes.size(), 0);
    for (const Excess& excess : excesses) {
      if (!place(excess, plan)) return std::nullopt;
    }
    return plan;
  }

 private:
  struct Excess {
    std::size_t holder;
    std::uint32_t tasks;
    double uplink_seconds;
  };

  std::vector<Excess> excesses_at(double deadline) {
    std::vector<Excess> excesses;
    room_.clear();
    for (std::size_t index = 0; index < view_.nodes.size(); ++index) {
      const NodeLoad& node = view_.nodes[index];
      room_.push_back(room_within(node, deadline));
      if (seconds_alone(node) <= deadline || relief(node) <= 0) continue;
      const double over = node.queued.tasks - tasks_within(node, deadline, node.in_hand.bytes, node.task_bytes());
      const auto tasks =
          static_cast<std::uint32_t>(std::clamp<double>(std::ceil(over / relief(node)), 1, node.queued.tasks));
      const double sending_rate = std::min(node.uplink, node.transfer_speed).value;
      excesses.push_back({index, tasks, (node.outbound_bytes + tasks * node.task_bytes()) / sending_rate});
      room_.back() = 0;
    }
    std::ranges::stable_sort(excesses, std::greater(), &Excess::uplink_seconds);
    return excesses;
  }

  bool place(const Excess& excess, FlowPlan& plan) {
    const NodeLoad& holder = view_.nodes[excess.holder];
    if (excess.uplink_seconds + holder.delivery_seconds > plan.seconds) return false;
    const double task_bytes = holder.task_bytes();
    std::uint32_t placed = 0;
    for (const Path& path : paths_from(excess.holder)) {
      double& received = received_[path.to()];
      if (room_[path.to()] - received < task_bytes) continue;
      const double capacity = path.capacity(view_, plan.seconds, placed * task_bytes, received);
      if (capacity < 1) continue;
      const auto count = static_cast<std::uint32_t>(std::min<double>(capacity, excess.tasks - placed));
      plan.moves.push_back({excess.holder, path.to(), count});
      received += count * task_bytes;
      placed += count;
      if (placed == excess.tasks) return true;
    }
    return false;
  }

  const std::vector<Path>& paths_from(std::size_t holder) {
    std::vector<Path>& paths = paths_[holder];
    if (!paths.empty()) return paths;
    paths.reserve(takers_.size());
    for (const std::size_t taker : takers_) {
      if (taker != holder) paths.emplace_back(view_, holder, taker);
    }
    std::ranges::sort(paths, {}, [](const Path& path) { return std::pair(path.seconds(), path.to()); });
    return paths;
  }

  const StageView& view_;
  std::vector<std::size_t> takers_;
  std::vector<std::vector<Path>> paths_;  // By holder, quickest first; made when first needed.
  std::vector<double> room_;              // At most this many bytes fit on each node.
  std::vector<double> received_;
};

std::optional<FlowPlan> earliest_plan(const StageView& view, double soonest, double latest) {
  const double bound = std::max(fluid_bound(view), soonest);
  double too_soon = bound;
  for (double slack = kFirstSlack * std::max(bound, kMinGainSeconds); too_soon < latest; slack *= kSlackGrowth) {
    const double horizon = std::min(bound + slack, latest);
    Transport transport(view, horizon);
    if (std::optional<FlowPlan> plan = transport.fit(horizon)) return transport.tighten(std::move(*plan), too_soon);
    too_soon = horizon;
  }
  return std::nullopt;
}

}  // namespace

double room_within(const NodeLoad& node, double deadline) {
  return std::min(node.speed.value * deadline - node.in_hand.bytes - node.queued.bytes,
                  node.downlink.value * deadline - node.inbound.bytes);
}

Path::Path(const StageView& view, std::size_t from, std::size_t to)
    : from_(from), to_(to), task_bytes_(view.nodes[from].task_bytes()) {
  const NodeLoad& taker = view.nodes[to];
  const LinkEstimate link = view.link(view.nodes[from].id, taker.id);
  rate_ = link.rate.value;
  fixed_seconds_ = loan_seconds(link) + taker.seconds_for(task_bytes_) * taker.slots + taker.delivery_seconds;
  seconds_ = fixed_seconds_ + task_bytes_ / rate_ + task_bytes_ / taker.downlink.value;
}

double Path::capacity(const StageView& view, double deadline, double sent, double received) const {
  const NodeLoad& holder = view.nodes[from_];
  const NodeLoad& taker = view.nodes[to_];
  const double sending = deadline - fixed_seconds_;  // The time in which inputs can travel.
  if (sending <= 0) return 0;
  const double ahead = holder.bytes_bound_for(to_);
  const double carried =
      std::min({holder.uplink.value * sending - holder.outbound_bytes - sent,
                taker.downlink.value * sending - taker.inbound.bytes - received, rate_ * sending - ahead});
  const double loan_work = loan_work_seconds(taker, task_bytes_ + kOutputWork * holder.task_output);
  const double run_after_own = tasks_within(taker, deadline, taker.in_hand.bytes + taker.queued.bytes + received,
                                            task_bytes_ + taker.speed.value * loan_work);
  const double run_after_first = 1 + taker.speed.value * (sending - (ahead + task_bytes_) / rate_) / task_bytes_;
  return std::min({carried / task_bytes_, run_after_own, run_after_first});
}

FlowPlan plan_flow(const StageView& view) {
  double unmoved = 0;
  double movable_end = 0;  // Of the nodes that moves could relieve.
  double fixed_end = 0;    // Of those whose queues are better run than lent.
  for (const NodeLoad& node : view.nodes) {
    unmoved = std::max(unmoved, seconds_alone(node));
    if (node.queued.tasks == 0) continue;
    double& end = relief(node) > 0 ? movable_end : fixed_end;
    end = std::max(end, seconds_alone(node));
  }
  FlowPlan plan = earliest_plan(view, fixed_end, movable_end - kMinGainSeconds).value_or(FlowPlan{.seconds = unmoved});
  plan.seconds_unmoved = unmoved;
  return plan;
}

}  // namespace gridfold
