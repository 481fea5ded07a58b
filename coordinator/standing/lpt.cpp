// LPT: largest first, each reservation goes whole to the least loaded node that has room.
#include <algorithm>
#include <functional>

#include "coordinator/standing/bookings.hpp"

namespace gridfold::standing {
namespace {

Placement largest_first(const Problem& problem, std::uint32_t /*fineness*/) {
  const std::vector<Reservation>& all = problem.reservations;
  std::vector<std::size_t> order = by_start(all);
  std::ranges::stable_sort(order, std::greater{}, [&all](std::size_t place) { return all[place].load(); });
  Bookings bookings(problem);
  for (const std::size_t place : order) bookings.book(place, all[place], bookings.least_loaded(all[place]));
  return std::move(bookings).finish();
}

}  // namespace

const Method kLargestFirst{"lpt", largest_first};

}  // namespace gridfold::standing
