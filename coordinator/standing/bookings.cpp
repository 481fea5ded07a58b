#include "coordinator/standing/bookings.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace gridfold::standing {

Bookings::Bookings(const Problem& problem) : problem_(problem), used_(problem.capacities.size()) {
  for (auto& steps : used_) steps[std::numeric_limits<std::int64_t>::min()] = 0;
  placement_.slices.resize(problem.reservations.size());
  placement_.loads.resize(problem.capacities.size());
}

std::int64_t Bookings::room(const Reservation& part, std::size_t node) const {
  if (part.barred.contains(node)) return 0;
  const auto& steps = used_[node];
  std::int64_t peak = 0;
  for (auto step = std::prev(steps.upper_bound(part.start)); step != steps.end() && step->first < part.end; ++step) {
    peak = std::max(peak, step->second);
  }
  return problem_.capacities[node] - peak;
}

void Bookings::occupy(const Slice& slice, std::int64_t sign) {
  auto& steps = used_[slice.node];
  const auto step_at = [&steps](std::int64_t time) {
    const std::int64_t used = std::prev(steps.upper_bound(time))->second;
    return steps.try_emplace(time, used).first;
  };
  const auto end = step_at(slice.part.end);
  for (auto step = step_at(slice.part.start); step != end; ++step) step->second += sign * slice.part.demand;
  placement_.loads[slice.node] += static_cast<double>(sign) * slice.part.load();
}

std::optional<std::size_t> Bookings::least_loaded(const Reservation& part) const {
  std::optional<std::size_t> best;
  for (std::size_t node = 0; node < used_.size(); ++node) {
    if ((!best || placement_.loads[node] < placement_.loads[*best]) && fits(part, node)) best = node;
  }
  return best;
}

void Bookings::book(std::size_t reservation, const Reservation& part, std::optional<std::size_t> node) {
  if (placement_.refused.contains(reservation)) return;
  std::vector<Slice>& slices = placement_.slices[reservation];
  if (node) return occupy(slices.emplace_back(Slice{part, *node}), 1);
  Shortfall& shortfall = placement_.refused[reservation] = {part.start, part.end};
  for (std::size_t other = 0; other < used_.size(); ++other) {
    shortfall.most_free = std::max(shortfall.most_free, room(part, other));
  }
  for (const Slice& slice : std::exchange(slices, {})) occupy(slice, -1);
}

void Bookings::move(std::size_t reservation, std::size_t node) {
  Slice& whole = placement_.slices[reservation].front();
  occupy(whole, -1);
  whole.node = node;
  occupy(whole, 1);
  ++placement_.hand_overs;
}

Placement Bookings::finish() && {
  for (const std::vector<Slice>& slices : placement_.slices) {
    for (std::size_t next = 1; next < slices.size(); ++next) {
      if (slices[next].node != slices[next - 1].node) ++placement_.hand_overs;
    }
  }
  return std::move(placement_);
}

std::vector<std::size_t> by_start(std::span<const Reservation> reservations) {
  std::vector<std::size_t> order(reservations.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [reservations](std::size_t place) { return reservations[place].start; });
  return order;
}

}  // namespace gridfold::standing
