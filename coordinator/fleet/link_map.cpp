#include "coordinator/fleet/link_map.hpp"

#include <algorithm>
#include <map>

namespace gridfold {
namespace {

constexpr int kFitRounds = 30;              // Brings a true star within a percent.
constexpr BytesPerSecond kOwnMemory{1e12};  // A node's link to itself.

BytesPerSecond or_guess(BytesPerSecond rate) { return rate.value > 0 ? rate : kGuessedLink.rate; }

}  // namespace

void LinkMap::record(NodeId from, const LinkMeasurement& link) {
  std::vector<LinkMeasurement>& links = links_[from];
  const auto place = std::ranges::lower_bound(links, link.peer, {}, &LinkMeasurement::peer);
  if (place != links.end() && place->peer == link.peer) {
    *place = link;
  } else {
    links.insert(place, link);
  }
  spokes_.clear();
}

void LinkMap::forget(NodeId from) {
  links_.erase(from);
  spokes_.clear();
}

std::span<const LinkMeasurement> LinkMap::measured_by(NodeId from) const {
  const auto found = links_.find(from);
  return found == links_.end() ? std::span<const LinkMeasurement>{} : found->second;
}

const LinkMeasurement* LinkMap::measured(NodeId from, NodeId to) const {
  const auto links = measured_by(from);
  const auto found = std::ranges::lower_bound(links, to, {}, &LinkMeasurement::peer);
  return found != links.end() && found->peer == to ? &*found : nullptr;
}

LinkEstimate LinkMap::estimate(NodeId from, NodeId to) const {
  if (from == to) return {Duration{}, kOwnMemory};
  const LinkMeasurement* link = measured(from, to);
  if (link != nullptr && link->rate) return {link->round_trip, *link->rate};
  if (link == nullptr) link = measured(to, from);

  const Spoke sender = spoke(from);
  const Spoke receiver = spoke(to);
  return {link != nullptr ? link->round_trip : from_seconds(sender.delay_s + receiver.delay_s),
          std::min(or_guess(sender.up), or_guess(receiver.down))};
}

AccessRates LinkMap::access(NodeId node) const {
  const Spoke own = spoke(node);
  return {or_guess(own.up), or_guess(own.down)};
}

LinkMap::Spoke LinkMap::spoke(NodeId node) const {
  if (spokes_.empty()) fit();
  const auto found = spokes_.find(node);
  return found == spokes_.end() ? Spoke{.delay_s = to_seconds(kGuessedLink.round_trip) / 2} : found->second;
}

// An uplink or a downlink is the best rate seen through it. Delays are fitted by least squares, one node at a time.
void LinkMap::fit() const {
  struct Neighbour {
    const Spoke* spoke;
    double round_trip_s;
  };
  std::map<NodeId, std::vector<Neighbour>> neighbours;
  for (const auto& [from, links] : links_) {
    for (const LinkMeasurement& link : links) {
      Spoke& sender = spokes_[from];
      Spoke& receiver = spokes_[link.peer];
      sender.up = std::max(sender.up, link.rate.value_or(sender.up));
      receiver.down = std::max(receiver.down, link.rate.value_or(receiver.down));
      neighbours[from].push_back({&receiver, to_seconds(link.round_trip)});
      neighbours[link.peer].push_back({&sender, to_seconds(link.round_trip)});
    }
  }
  for (const auto& [node, around] : neighbours) {
    spokes_[node].delay_s = std::ranges::min(around, {}, &Neighbour::round_trip_s).round_trip_s / 2;
  }
  for (int round = 0; round < kFitRounds; ++round) {
    for (const auto& [node, around] : neighbours) {
      double unexplained = 0;
      for (const Neighbour& other : around) unexplained += other.round_trip_s - other.spoke->delay_s;
      spokes_[node].delay_s = std::max(0.0, unexplained / static_cast<double>(around.size()));
    }
  }
}

}  // namespace gridfold
