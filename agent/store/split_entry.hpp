// What is known of a split without reading it.
#pragma once

#include <cstdint>
#include <string>

#include "schema/split_name.hpp"

namespace gridfold {

enum class SplitId : std::int64_t {};  // Local to one store.

// A reading can be in a split only if its series and its time are both within these.
struct Extent {
  std::string first_series;
  std::string last_series;
  std::int64_t first_time = 0;
  std::int64_t last_time = 0;

  bool operator==(const Extent&) const = default;
};

// Ids are UTF-8, which has no byte 255.
[[nodiscard]] inline Extent any_series(std::int64_t first_time, std::int64_t last_time) {
  return {"", "\xFF\xFF", first_time, last_time};
}

struct SplitEntry {
  SplitId id{};
  SplitName name{};
  std::uint32_t rows = 0;
  std::uint64_t bytes = 0;
  bool sealed = false;
  Extent extent;
};

// The times of one series' first and last readings. `ids_of` takes the series apart.
struct SeriesSpan {
  std::string series;
  std::int64_t first_time = 0;
  std::int64_t last_time = 0;

  bool operator==(const SeriesSpan&) const = default;
};

}  // namespace gridfold
