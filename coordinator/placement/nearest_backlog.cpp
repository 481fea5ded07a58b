// `nearest-backlog`, algorithm 3 of R. Zou's 2013 thesis: an idle node takes from the nearest of the donors with the
// longest backlogs, if that one is near enough, and otherwise from the nearest of all.
#include <algorithm>
#include <cmath>
#include <optional>

#include "coordinator/placement/pull.hpp"

namespace gridfold {
namespace {

constexpr double kRoundingSlack = 1e-9;  // So that 0.28 of 25 donors is 7, and not 8.

// The thesis's t, which it says to fit to the network: the median time to move a task that could move.
double median_transfer(const StageView& view) {
  std::vector<double> times;
  for (std::size_t from = 0; from < view.nodes.size(); ++from) {
    if (view.nodes[from].queued.tasks == 0) continue;
    for (std::size_t to = 0; to < view.nodes.size(); ++to) {
      if (to != from) times.push_back(view.transfer_seconds(from, to));
    }
  }
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

std::vector<Move> plan_nearest_backlog(StageView view, const PolicyOptions& options) {
  std::optional<double> near_enough = options.near_seconds;
  return pull(view, [&](std::size_t taker, std::span<std::size_t> donors) {
    if (!near_enough) near_enough = median_transfer(view);
    const auto transfer = [&](std::size_t donor) { return view.transfer_seconds(donor, taker); };
    const auto backlog = [&](std::size_t donor) { return view.nodes[donor].backlog_seconds(); };
    std::ranges::stable_sort(donors, std::greater(), backlog);
    const double share = static_cast<double>(donors.size()) * options.longest_share;
    const auto longest = static_cast<std::size_t>(std::max(1.0, std::ceil(share - kRoundingSlack)));
    const std::size_t preferred = std::ranges::min(donors.first(longest), {}, transfer);
    return transfer(preferred) <= *near_enough ? preferred : std::ranges::min(donors, {}, transfer);
  });
}

}  // namespace

const Policy kNearestBacklogPolicy{"nearest-backlog", plan_nearest_backlog, Speculation::on_by_default};

}  // namespace gridfold
