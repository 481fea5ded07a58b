#include "agent/engine/aggregate.hpp"

#include <algorithm>

namespace gridfold::engine {

std::span<const Aggregate> aggregates() {
  static const std::vector<Aggregate> table = [] {
    std::vector<Aggregate> all;
    for (const auto part : {sum_aggregates, extreme_aggregates, moment_aggregates}) {
      std::ranges::move(part(), std::back_inserter(all));
    }
    return all;
  }();
  return table;
}

}  // namespace gridfold::engine
