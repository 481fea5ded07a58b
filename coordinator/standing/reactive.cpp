// Reactive: places whole reservations as they start, and afterwards moves some off the most loaded node.
#include <algorithm>

#include "coordinator/standing/bookings.hpp"

namespace gridfold::standing {
namespace {

constexpr double kToleratedExcess = 1.05;  // Of the mean load. Below it, a move is not worth its hand-over.

// Of the reservations on `from` that fit `to`, the one whose move lowers the higher of the two loads most.
std::optional<std::size_t> best_move(const Bookings& bookings, std::size_t from, std::size_t to) {
  const Placement& placement = bookings.placement();
  const double gap = placement.loads[from] - placement.loads[to];
  std::optional<std::size_t> best;
  double best_gain = 0;
  for (std::size_t place = 0; place < placement.slices.size(); ++place) {
    for (const Slice& whole : placement.slices[place]) {
      const double gain = std::min(whole.part.load(), gap - whole.part.load());
      if (whole.node != from || gain <= best_gain || !bookings.fits(whole.part, to)) continue;
      best = place;
      best_gain = gain;
    }
  }
  return best;
}

Placement reactive(const Problem& problem, std::uint32_t /*fineness*/) {
  const std::vector<Reservation>& all = problem.reservations;
  Bookings bookings(problem);
  for (const std::size_t place : by_start(all)) bookings.book(place, all[place], bookings.least_loaded(all[place]));

  const double threshold = kToleratedExcess * problem.mean_load();
  const std::vector<double>& loads = bookings.placement().loads;
  for (std::size_t moves = 0; moves < loads.size(); ++moves) {
    const auto [least, most] = std::ranges::minmax_element(loads);
    if (*most <= threshold) break;
    const auto to = static_cast<std::size_t>(least - loads.begin());
    const std::optional<std::size_t> moved = best_move(bookings, static_cast<std::size_t>(most - loads.begin()), to);
    if (!moved) break;
    bookings.move(*moved, to);
  }
  return std::move(bookings).finish();
}

}  // namespace

const Method kReactive{"reactive", reactive};

}  // namespace gridfold::standing
