// Round robin: in order of start, each reservation goes whole to the next node that has room.
#include "coordinator/standing/bookings.hpp"

namespace gridfold::standing {
namespace {

Placement round_robin(const Problem& problem, std::uint32_t /*fineness*/) {
  const std::size_t nodes = problem.capacities.size();
  Bookings bookings(problem);
  std::size_t turn = 0;
  for (const std::size_t place : by_start(problem.reservations)) {
    const Reservation& whole = problem.reservations[place];
    std::optional<std::size_t> taker;
    for (std::size_t tries = 0; tries < nodes && !taker; ++tries, turn = (turn + 1) % nodes) {
      if (bookings.fits(whole, turn)) taker = turn;
    }
    bookings.book(place, whole, taker);
  }
  return std::move(bookings).finish();
}

}  // namespace

const Method kRoundRobin{"round-robin", round_robin};

}  // namespace gridfold::standing
