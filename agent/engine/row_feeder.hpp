// Feeds an accumulator one row at a time, where rows do not come in blocks.
#pragma once

#include "agent/engine/aggregate.hpp"
#include "agent/engine/tape.hpp"

namespace gridfold::engine {

class RowFeeder {
 public:
  // A row with a NULL argument does not count.
  void feed(Accumulator& accumulator, std::uint32_t group, std::span<const Cell> arguments);

 private:
  std::vector<Vector> vectors_;
  std::vector<const Vector*> arguments_;
  Reducer reducer_;
  Vector scratch_;
};

}  // namespace gridfold::engine
