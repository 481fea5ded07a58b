#include "agent/engine/row_feeder.hpp"

#include <algorithm>

#include "agent/engine/source.hpp"

namespace gridfold::engine {

void RowFeeder::feed(Accumulator& accumulator, std::uint32_t group, std::span<const Cell> arguments) {
  static constexpr std::uint32_t kEnd = 1;
  if (std::ranges::any_of(arguments, &Cell::is_null)) return;
  vectors_.resize(std::max(vectors_.size(), arguments.size()));
  arguments_.clear();
  for (const Cell& cell : arguments) {
    Vector& vector = vectors_[arguments_.size()];
    read_rows(*cell.column, static_cast<std::uint32_t>(cell.row), 1, vector);
    arguments_.push_back(&vector);
  }
  accumulator.update({{1, 1, &kEnd}, &group, all_rows(), nullptr, arguments_, reducer_, scratch_});
}

}  // namespace gridfold::engine
