// Orders the rows of a batch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agent/engine/columns.hpp"

namespace gridfold::engine {

struct SortKey {
  std::uint32_t output = 0;
  bool descending = false;
  bool nulls_first = false;
  bool operator==(const SortKey&) const = default;
};

// Ascending, by the first `count` columns.
[[nodiscard]] std::vector<SortKey> leading_keys(std::size_t count);

// Below, at or above 0 as the first comes before, with or after the second. Both have one type. `key.output` is unused.
[[nodiscard]] int compare_cells(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row,
                                const SortKey& key = {});
[[nodiscard]] int compare_rows(const Batch& a, std::size_t a_row, const Batch& b, std::size_t b_row,
                               std::span<const SortKey> order);

// Of the rows from `first` on, `belongs` holds for some and then for none. Finds the last, in few steps.
template <class Row, class Belongs>
[[nodiscard]] Row last_of_stretch(Row first, const Belongs& belongs) {
  Row step = 1;
  for (; belongs(first + step); step *= 2) first += step;
  while ((step /= 2) > 0) first += belongs(first + step) ? step : 0;
  return first;
}

inline constexpr std::uint64_t kSortBytesPerRow = 32;  // What sorting takes beside the batch.

// The numbers of the first `wanted` rows in that order. Text compares byte by byte.
[[nodiscard]] std::vector<std::uint32_t> sorted_rows(const Batch& batch, std::span<const SortKey> order,
                                                     std::uint64_t wanted);

}  // namespace gridfold::engine
