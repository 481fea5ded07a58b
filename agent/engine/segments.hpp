// Cuts a block into segments, stretches of rows with the same group keys, and reduces each to one value.
#pragma once

#include <cstdint>
#include <span>

#include "agent/engine/vectors.hpp"

namespace gridfold::engine {

// Neighbours may have the same keys. Where runs are too short to pay, every row is a segment.
struct Segments {
  std::uint32_t rows = 0;
  std::uint32_t count = 0;
  const std::uint32_t* ends = nullptr;

  [[nodiscard]] bool by_row() const { return count == rows; }
  [[nodiscard]] std::uint32_t begin(std::size_t segment) const { return segment == 0 ? 0 : ends[segment - 1]; }
};

// `keys` hold text in runs, or words.
[[nodiscard]] Segments cut_segments(std::span<const Vector* const> keys, std::uint32_t rows,
                                    Lanes<std::uint32_t>& ends);

// Each reduction gives one value for each segment, from the rows of `mask`. It lasts until the next of its kind.
class Reducer {
 public:
  [[nodiscard]] const std::int64_t* counts(const Segments& segments, Mask mask);

  // The caller sees to it that they cannot overflow.
  [[nodiscard]] const std::int64_t* sums(const Segments& segments, const std::int64_t* values, Mask mask);

  // They mean nothing for a segment without rows.
  [[nodiscard]] const std::int64_t* extremes(const Segments& segments, const std::int64_t* values, Mask mask,
                                             bool greatest);

 private:
  [[nodiscard]] const std::int64_t* masked(const std::int64_t* values, Mask mask, std::uint32_t rows,
                                           std::int64_t neutral);

  Lanes<std::int64_t> masked_;
  Lanes<std::int64_t> counts_;
  Lanes<std::int64_t> results_;
};

}  // namespace gridfold::engine
