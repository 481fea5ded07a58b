// Prepartition (W. Tian et al., ICC 2014): cuts large reservations beforehand, so that every hand-over is planned.
#include <algorithm>

#include "coordinator/standing/bookings.hpp"

namespace gridfold::standing {
namespace {

// As equal as whole units of time allow, and none above `limit` unless a single unit is.
void cut_evenly(const Reservation& whole, double limit, std::vector<Reservation>& parts) {
  const std::int64_t length = whole.end - whole.start;
  const double longest = std::clamp(limit / static_cast<double>(whole.demand), 1.0, static_cast<double>(length));
  const std::int64_t count = (length - 1) / static_cast<std::int64_t>(longest) + 1;
  for (std::int64_t part = 0; part < count; ++part) {
    parts.push_back(
        {whole.start + length * part / count, whole.start + length * (part + 1) / count, whole.demand, whole.barred});
  }
}

Placement prepartition(const Problem& problem, std::uint32_t fineness) {
  const double limit = problem.bound() / fineness;
  std::vector<Reservation> parts;
  std::vector<std::size_t> wholes;
  for (std::size_t whole = 0; whole < problem.reservations.size(); ++whole) {
    cut_evenly(problem.reservations[whole], limit, parts);
    wholes.resize(parts.size(), whole);
  }
  Bookings bookings(problem);
  for (const std::size_t place : by_start(parts)) {
    bookings.book(wholes[place], parts[place], bookings.least_loaded(parts[place]));
  }
  return std::move(bookings).finish();
}

}  // namespace

const Method kPrepartition{"prepartition", prepartition};

}  // namespace gridfold::standing
