#include "agent/engine/aggregate.hpp"

namespace gridfold::engine {

std::span<const Aggregate> aggregates() {
  static const auto table = joined_tables(
      {sum_aggregates, extreme_aggregates, arg_extreme_aggregates, moment_aggregates, quantile_aggregates});
  return table;
}

}  // namespace gridfold::engine
