// A placement in the making: what each node has left at each time. Every method books through it.
#pragma once

#include <optional>

#include "coordinator/standing/method.hpp"

namespace gridfold::standing {

class Bookings {
 public:
  explicit Bookings(const Problem& problem);  // Which outlives it.

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] bool fits(const Reservation& part, std::size_t node) const { return room(part, node) >= part.demand; }

  // Of the nodes with room throughout, the one with the lowest capacity-makespan.
  [[nodiscard]] std::optional<std::size_t> least_loaded(const Reservation& part) const;

  // Gives a reservation's next part to a node that it fits. With no node, all of the reservation is refused.
  void book(std::size_t reservation, const Reservation& part, std::optional<std::size_t> node);
  void move(std::size_t reservation, std::size_t node);  // One that is booked whole.

  [[nodiscard]] Placement finish() &&;

 private:
  [[nodiscard]] std::int64_t room(const Reservation& part, std::size_t node) const;
  void occupy(const Slice& slice, std::int64_t sign);

  const Problem& problem_;
  std::vector<std::map<std::int64_t, std::int64_t>> used_;  // For each node: from each time until the next.
  Placement placement_;
};

// The places of the reservations, in order of start.
[[nodiscard]] std::vector<std::size_t> by_start(std::span<const Reservation> reservations);

}  // namespace gridfold::standing
