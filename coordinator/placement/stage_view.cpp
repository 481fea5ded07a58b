#include "coordinator/placement/stage_view.hpp"

#include <algorithm>
#include <map>

namespace gridfold {
namespace {

constexpr double kLeastPayback = 2;  // The number of rounds to come is a guess, and the round waits for the move.

}  // namespace

double NodeLoad::bytes_bound_for(std::size_t taker) const {
  const auto shipment = std::ranges::find(shipments, taker, &Shipment::to);
  return shipment != shipments.end() ? shipment->work.bytes : 0;
}

double StageView::transfer_seconds(std::size_t from, std::size_t to) const {
  if (from == to) return 0;
  const NodeLoad& holder = nodes[from];
  const NodeLoad& taker = nodes[to];
  const LinkEstimate path = link(holder.id, taker.id);
  const double bytes_ahead = std::max(holder.outbound_bytes, taker.inbound.bytes);
  return loan_seconds(path) + (bytes_ahead + holder.task_bytes()) / path.rate.value;
}

void StageView::spread_moves_over(std::uint32_t rounds_to_come) {
  const auto spread = [rounds = static_cast<double>(rounds_to_come)](BytesPerSecond rate, BytesPerSecond holder) {
    return rate.value * rounds >= kLeastPayback * holder.value ? BytesPerSecond{rate.value * (rounds + 1)} : rate;
  };
  std::map<NodeId, BytesPerSecond> speeds;
  for (NodeLoad& node : nodes) {
    speeds[node.id] = node.speed;
    node.uplink = spread(node.uplink, node.speed);
    node.downlink = spread(node.downlink, {});
    node.transfer_speed = spread(node.transfer_speed, node.speed);
  }
  link = [real = std::move(link), speeds = std::move(speeds), spread](NodeId from, NodeId to) {
    const LinkEstimate path = real(from, to);
    return LinkEstimate{path.round_trip, spread(path.rate, speeds.at(from))};
  };
}

void StageView::ship(std::size_t from, std::size_t to, Work work) {
  if (work.tasks == 0) return;
  std::vector<Shipment>& shipments = nodes[from].shipments;
  const auto earlier = std::ranges::find(shipments, to, &Shipment::to);
  (earlier != shipments.end() ? *earlier : shipments.emplace_back(Shipment{.to = to})).work += work;
  nodes[from].outbound_bytes += work.bytes;
  nodes[to].inbound += work;
}

void StageView::book(std::size_t from, std::size_t to, std::uint32_t count) {
  NodeLoad& holder = nodes[from];
  const double task_bytes = holder.task_bytes();
  count = std::min(count, holder.queued.tasks);
  const Work moved{count, count * task_bytes};
  holder.queued.tasks -= count;
  holder.queued.bytes = holder.queued.tasks * task_bytes;
  nodes[to].in_hand += moved;
  ship(from, to, moved);
}

}  // namespace gridfold
