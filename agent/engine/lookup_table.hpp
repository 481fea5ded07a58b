// The right side of a lookup, indexed by its keys and ranges.
// The rows of one key are dealt into layers, in each of which no two ranges overlap. So a left row has at most one
// partner in a layer, and most tables have only one layer.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "agent/engine/plan.hpp"

namespace gridfold::engine {

inline constexpr std::uint32_t kNoPartner = ~0U;  // In place of the number of a key or of a row.

// Immutable, so threads share it.
class LookupTable {
 public:
  struct KeyPart {
    std::int64_t word = 0;
    std::string_view text;
  };

  // The probes whose words lie from `low` to `high` have the partner `row`.
  struct Range {
    std::int64_t low = INT64_MIN;
    std::int64_t high = INT64_MAX;
    std::uint32_t row = kNoPartner;
  };

  // `rows` are what the lookup's right plan gives.
  LookupTable(const Lookup& lookup, Batch rows);

  // It is quickest where the key is `last` or the one after it.
  [[nodiscard]] std::uint32_t find(std::span<const KeyPart> key, std::uint32_t last) const;

  [[nodiscard]] std::uint32_t layers_of(std::uint32_t key) const {
    return key == kNoPartner ? 0 : first_layers_[key + 1] - first_layers_[key];
  }
  [[nodiscard]] std::uint32_t most_layers() const { return most_layers_; }

  // The range that holds `probe`, or else the gap.
  [[nodiscard]] Range range_at(std::uint32_t key, std::uint32_t layer, std::int64_t probe) const;

  // A run for each of `rows`, whose ends the caller fills in. The column after the last numbers the rows.
  void gather(std::uint32_t column, std::span<const std::uint32_t> rows, Vector& out) const;

  [[nodiscard]] std::uint64_t bytes() const;

 private:
  [[nodiscard]] int compare(std::uint32_t key, std::span<const KeyPart> with) const;
  void add_key(std::vector<Range> ranges);

  Batch rows_;
  std::vector<Range> ranges_;
  std::vector<std::uint32_t> key_rows_;         // A row of each key, in the keys' order.
  std::vector<std::uint32_t> first_layers_{0};  // Of each key, and then their end.
  std::vector<std::uint32_t> first_ranges_{0};  // Of each layer, likewise.
  std::uint32_t most_layers_ = 1;
};

}  // namespace gridfold::engine
