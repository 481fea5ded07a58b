#include "coordinator/merging/merge_plan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <span>

namespace gridfold {
namespace {

// A plan with reducers has more ways to go wrong, so it must promise this share of the direct time or less.
constexpr double kWorthwhileShare = 0.8;

constexpr double kNoticeableShare = 0.95;  // Plans are tried simplest first; a later one must beat this share.
constexpr double kClearlyFaster = 1.25;    // Beyond the error of two measured rates.

constexpr std::size_t kMaxHubs = 32;  // Near the square root of the largest fleet.

// A reducer holds its encoded output until that has left, so this is an eighth of the usual memory cap. Only the owner
// can take in a result of any size.
constexpr double kMaxReducedBytes = 8e6;

constexpr double kPlanningRoundTrips = 2;  // The report and the route, then one more hop.
constexpr double kPlanningSeconds = 0.02;  // Waiting for the second partial, which shows what the keys share.

using Level = std::vector<Hop>;

// Partials that meet at one reducer.
struct Group {
  double bytes = 0;
  double keys = 0;
  KeySample all;

  void add(const MergeNode& node) {
    bytes += node.bytes;
    keys += node.keys.distinct_keys();
    all.add(node.keys.hashes());
  }
  [[nodiscard]] double merged_bytes() const {
    return keys > 0 ? bytes * std::min(1.0, all.distinct_keys() / keys) : bytes;
  }
};

// In bytes a second. A downlink is known only if some node can send faster than it. The root's is otherwise taken to be
// ample, so that partials take a detour only on evidence.
struct Capacity {
  double up = 0;
  double down = std::numeric_limits<double>::infinity();
  double speed = 0;
};

bool overfills_a_reducer(const MergePlan& plan) {
  return std::any_of(plan.levels.begin() + 1, plan.levels.end(), [](const std::vector<Hop>& level) {
    return std::ranges::any_of(level, [](const Hop& hop) { return hop.bytes > kMaxReducedBytes; });
  });
}

class Planner {
 public:
  explicit Planner(const MergeView& view) : view_(view) {
    Capacity& root = capacities_[view.root];
    for (const MergeNode& node : view.nodes) {
      capacities_[node.id] = {node.access.up.value, node.access.down.value, node.speed.value};
      root.speed = std::max(root.speed, node.speed.value);  // The owner's merge is not capped.
      if (node.access.up.value >= kClearlyFaster * view.root_access.down.value) root.down = view.root_access.down.value;
      if (node.bytes == 0) continue;
      senders_.push_back(&node);
      whole_.add(node);
    }
    std::ranges::stable_sort(senders_, std::greater(), &MergeNode::bytes);
  }

  [[nodiscard]] MergePlan direct() const {
    Level level;
    for (const MergeNode* sender : senders_) level.push_back({sender->id, view_.root, kAllParts, sender->bytes});
    return timed(MergeShape::direct, {level});
  }

  [[nodiscard]] std::optional<MergePlan> best_with_reducers(MergeShape wanted) const {
    std::optional<MergePlan> best;
    if (senders_.size() < 2) return best;
    const auto consider = [&](MergePlan plan) {
      if (overfills_a_reducer(plan)) return;
      if (!best || plan.seconds < kNoticeableShare * best->seconds) best = std::move(plan);
    };
    const std::vector<NodeId> ranked = ranked_reducers();
    const std::span reducers(ranked);
    for (std::size_t count = 1; count <= std::min(reducers.size(), kMaxHubs); count *= 2) {
      if (wanted != MergeShape::partitioned) {
        consider(tree(reducers.first(count), std::nullopt));
        if (count > 1 && count < reducers.size()) consider(tree(reducers.subspan(1, count), reducers[0]));
      }
      if (wanted != MergeShape::tree && count > 1 && count <= kKeyParts && whole_.keys > 0) {
        consider(partitioned(reducers.first(count)));
      }
    }
    return best;
  }

 private:
  [[nodiscard]] double seconds(NodeId from, NodeId to, double bytes) const {
    if (from == to) return 0;
    const LinkEstimate link = view_.link(from, to);
    return to_seconds(link.round_trip) / 2 + bytes / link.rate.value;
  }

  // By how soon each would get all partials in, merged, and out to the root.
  [[nodiscard]] std::vector<NodeId> ranked_reducers() const {
    std::vector<std::pair<double, NodeId>> scores;
    for (const MergeNode& node : view_.nodes) {
      const double merging = whole_.bytes / std::min(node.access.down.value, node.speed.value);
      scores.emplace_back(merging + seconds(node.id, view_.root, whole_.merged_bytes()), node.id);
    }
    std::ranges::sort(scores);
    std::vector<NodeId> ranked;
    ranked.reserve(scores.size());
    for (const auto& [score, node] : scores) ranked.push_back(node);
    return ranked;
  }

  // Each sender, the largest first, joins the hub that would have it merged soonest.
  [[nodiscard]] MergePlan tree(std::span<const NodeId> hubs, std::optional<NodeId> top) const {
    std::map<NodeId, Group> groups;
    Level to_hubs;
    for (const MergeNode* sender : senders_) {
      const auto merged_at = [&](NodeId hub) {
        const auto group = groups.find(hub);
        const double bytes = sender->bytes + (group != groups.end() ? group->second.bytes : 0);
        const Capacity& capacity = capacities_.at(hub);
        return std::max({seconds(sender->id, hub, sender->bytes), bytes / capacity.down, bytes / capacity.speed});
      };
      const NodeId hub = std::ranges::min(hubs, {}, merged_at);
      groups[hub].add(*sender);
      to_hubs.push_back({sender->id, hub, kAllParts, sender->bytes});
    }
    std::vector<Level> levels{to_hubs, {}};
    for (const auto& [hub, group] : groups) {
      levels[1].push_back({hub, top.value_or(view_.root), kAllParts, group.merged_bytes()});
    }
    if (top) levels.push_back({{*top, view_.root, kAllParts, whole_.merged_bytes()}});
    return timed(MergeShape::tree, std::move(levels));
  }

  // The number of reducers divides kKeyParts.
  [[nodiscard]] MergePlan partitioned(std::span<const NodeId> reducers) const {
    const std::size_t parts_each = kKeyParts / reducers.size();
    const double share = 1.0 / static_cast<double>(reducers.size());
    std::vector<Level> levels(2);
    for (std::size_t i = 0; i < reducers.size(); ++i) {
      const auto parts = static_cast<PartSet>(((1U << parts_each) - 1) << (i * parts_each));
      for (const MergeNode* sender : senders_)
        levels[0].push_back({sender->id, reducers[i], parts, sender->bytes * share});
      levels[1].push_back({reducers[i], view_.root, parts, whole_.merged_bytes() * share});
    }
    return timed(MergeShape::partitioned, std::move(levels));
  }

  [[nodiscard]] MergePlan timed(MergeShape shape, std::vector<Level> levels) const {
    MergePlan plan{shape, std::move(levels)};
    for (const Level& level : plan.levels) {
      const bool must_encode = shape == MergeShape::partitioned || &level != plan.levels.data();
      plan.seconds += level_seconds(level, must_encode);
    }
    return plan;
  }

  // A node's hops share its uplink and its downlink. Merging overlaps with receiving.
  [[nodiscard]] double level_seconds(const Level& level, bool must_encode) const {
    struct Load {
      double work = 0;
      double wire = 0;
    };
    std::map<NodeId, Load> out;
    std::map<NodeId, Load> in;
    double slowest = 0;
    for (const Hop& hop : level) {
      slowest = std::max(slowest, seconds(hop.from, hop.to, hop.bytes));
      for (Load* end : {&out[hop.from], &in[hop.to]}) {
        end->work += hop.bytes;
        if (hop.from != hop.to) end->wire += hop.bytes;
      }
    }
    double encoding = 0;
    for (const auto& [node, load] : out) {
      const Capacity& capacity = capacities_.at(node);
      slowest = std::max(slowest, load.wire / capacity.up);
      if (must_encode) encoding = std::max(encoding, load.work / capacity.speed);
    }
    for (const auto& [node, load] : in) {
      const Capacity& capacity = capacities_.at(node);
      slowest = std::max({slowest, load.wire / capacity.down, load.work / capacity.speed});
    }
    return encoding + slowest;
  }

  const MergeView& view_;
  std::map<NodeId, Capacity> capacities_;
  std::vector<const MergeNode*> senders_;  // The largest first.
  Group whole_;
};

}  // namespace

double MergePlan::network_bytes() const {
  double bytes = 0;
  for (const Level& level : levels) {
    for (const Hop& hop : level) bytes += hop.from != hop.to ? hop.bytes : 0;
  }
  return bytes;
}

MergePlan plan_merge(const MergeView& view, MergeShape wanted) {
  const Planner planner(view);
  MergePlan direct = planner.direct();
  if (wanted == MergeShape::direct) return direct;
  std::optional<MergePlan> reduced = planner.best_with_reducers(wanted);
  const bool wins =
      reduced && (wanted != MergeShape::automatic || reduced->seconds <= kWorthwhileShare * direct.seconds);
  return wins ? std::move(*reduced) : std::move(direct);
}

bool shrink_when_merged(const MergeView& view) {
  Group whole;
  for (const MergeNode& node : view.nodes) whole.add(node);
  return whole.merged_bytes() <= kWorthwhileShare * whole.bytes;
}

std::uint64_t direct_bytes(const LinkEstimate& link, std::size_t senders) {
  if (senders < 2) return std::numeric_limits<std::uint64_t>::max();
  const double planning = kPlanningRoundTrips * to_seconds(link.round_trip) + kPlanningSeconds;
  return static_cast<std::uint64_t>(planning * link.rate.value / static_cast<double>(senders - 1));
}

}  // namespace gridfold
