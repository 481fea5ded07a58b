#include "tools/lab/traffic.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::lab {
namespace {

constexpr double kPartSeconds = 0.001;  // Fine enough for any probe, at a thousand wake-ups a second.
constexpr double kMinPartBytes = 64;

// A scenario's round trip is what a ping shows, and so includes the time to put one on the link.
constexpr double kPingBytes = 100;

}  // namespace

Traffic::Traffic(Scenario scenario) : scenario_(std::move(scenario)), capacities_{kUnlimited.value} {
  for (const ScenarioNode& node : scenario_.nodes) {
    capacities_.push_back(rate_of(node.up_mb_s).value);
    capacities_.push_back(rate_of(node.down_mb_s).value);
  }
  for (const ScenarioLink& link : scenario_.links) capacities_.insert(capacities_.end(), 2, rate_of(link.mb_s).value);
}

Route Traffic::route(std::size_t from, std::size_t to) const {
  const LinkEstimate path = scenario_.path(from, to);
  Route route{.links = {1 + 2 * from, 2 + 2 * to, 0},
              .rate = path.rate,
              .delay = std::max(Duration::zero(), path.round_trip / 2 - from_seconds(kPingBytes / path.rate.value))};
  if (const ScenarioLink* link = scenario_.link_between(from, to)) {
    const auto place = static_cast<std::size_t>(link - scenario_.links.data());
    route.links[2] = 1 + 2 * (scenario_.nodes.size() + place) + (from == link->first ? 0 : 1);
  }
  return route;
}

void Traffic::offer(Instant now, FlowId id, const Route& route, std::size_t bytes) {
  advance(now);
  Flow& flow = flows_[id];
  flow.route = route;
  const bool was_idle = flow.waiting.empty();
  const auto part = static_cast<std::size_t>(std::max(route.rate.value * kPartSeconds, kMinPartBytes));
  for (; bytes > part; bytes -= part) flow.waiting.push_back(part);
  flow.waiting.push_back(bytes);
  if (was_idle) share_links();
}

std::vector<Delivery> Traffic::take_arrived(Instant now) {
  advance(now);
  std::vector<Delivery> deliveries;
  for (auto& [id, flow] : flows_) {
    for (; !flow.travelling.empty() && flow.travelling.front().arrives <= now; flow.travelling.pop_front()) {
      deliveries.push_back({id, flow.travelling.front().bytes});
    }
  }
  std::erase_if(flows_,
                [](const auto& entry) { return entry.second.waiting.empty() && entry.second.travelling.empty(); });
  return deliveries;
}

Instant Traffic::next_due() const {
  Instant due = kNever;
  for (const auto& [id, flow] : flows_) {
    due =
        std::min(due, flow.travelling.empty() ? part_leaves(flow) + flow.route.delay : flow.travelling.front().arrives);
    // Its neighbours speed up when it ends.
    if (flow.waiting.size() == 1) due = std::min(due, part_leaves(flow));
  }
  return due;
}

Instant Traffic::part_leaves(const Flow& flow) const {
  if (flow.waiting.empty()) return kNever;
  return time_ + from_seconds(std::max(0.0, static_cast<double>(flow.waiting.front()) - flow.carried) / flow.rate);
}

void Traffic::advance(Instant now) {
  while (true) {
    const auto next =
        std::ranges::min_element(flows_, {}, [this](const auto& entry) { return part_leaves(entry.second); });
    const Instant leaves = next == flows_.end() ? kNever : part_leaves(next->second);
    const Instant until = std::min(now, leaves);
    for (auto& [id, flow] : flows_) {
      if (!flow.waiting.empty()) flow.carried += flow.rate * to_seconds(until - time_);
    }
    time_ = until;
    if (leaves > now) return;
    Flow& flow = next->second;
    flow.travelling.push_back({leaves + flow.route.delay, flow.waiting.front()});
    flow.waiting.pop_front();
    flow.carried = 0;
    if (flow.waiting.empty()) share_links();
  }
}

void Traffic::share_links() {
  std::vector<Flow*> sending;
  std::vector<Links> routes;
  for (auto& [id, flow] : flows_) {
    if (flow.waiting.empty()) continue;
    sending.push_back(&flow);
    routes.push_back(flow.route.links);
  }
  const std::vector<Share> shares = share_fairly(routes, [this](std::size_t link) { return capacities_[link]; });
  for (std::size_t flow = 0; flow < sending.size(); ++flow) sending[flow]->rate = shares[flow].rate;
}

}  // namespace gridfold::lab
