// Reservations of capacity, and the methods that place them on nodes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::standing {

inline constexpr std::uint32_t kDefaultFineness = 4;  // Prepartition's k.
inline constexpr std::uint32_t kMaxFineness = 64;     // More only adds hand-overs.

// Whole numbers in any units, so that slices tile and capacities hold exactly. It has some length and some demand.
struct Reservation {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t demand = 0;
  std::set<std::size_t> barred;  // The nodes that may not take it.

  [[nodiscard]] double load() const { return static_cast<double>(demand) * static_cast<double>(end - start); }
};

struct Problem {
  std::vector<Reservation> reservations;
  std::vector<std::int64_t> capacities;  // One for each node, of which there is at least one.

  [[nodiscard]] double mean_load() const;  // No placement of them all has a smaller capacity-makespan.
  [[nodiscard]] double bound() const;      // Nor has any below this, unless it cuts reservations. The paper's P0.
};

struct Slice {
  Reservation part;
  std::size_t node = 0;
};

// Why a reservation fits nowhere: from `start` to `end`, no node has more than `most_free` left throughout.
struct Shortfall {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t most_free = 0;
};

struct Placement {
  std::vector<std::vector<Slice>> slices;  // For each reservation: in order and tiling it, or none if it is refused.
  std::map<std::size_t, Shortfall> refused;
  std::vector<double> loads;  // Each node's capacity-makespan.
  std::size_t hand_overs = 0;
};

struct Method {
  std::string_view name;
  Placement (*place)(const Problem& problem, std::uint32_t fineness);
};

struct ChosenMethod {
  const Method* method = nullptr;
  std::uint32_t fineness = kDefaultFineness;

  [[nodiscard]] Placement place(const Problem& problem) const { return method->place(problem, fineness); }
  [[nodiscard]] std::string text() const;
};

// A method's name, or "prepartition:k=8". Empty for the default.
[[nodiscard]] Result<ChosenMethod> find_method(std::string_view text);

// The methods, one a file.
extern const Method kPrepartition;
extern const Method kRoundRobin;
extern const Method kLargestFirst;
extern const Method kReactive;

}  // namespace gridfold::standing
