// One block of one column, in the form that is quickest to compute on.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "agent/columns/column.hpp"

namespace gridfold {

inline constexpr std::uint32_t kBlockRows = 1024;  // A few columns of a block fit the first-level cache. Stored.

// Room for a block's values, allocated on first use and aligned for the widest vectors.
template <class T>
class Lanes {
 public:
  // Room for at least `count` values. Asking for more than before loses them.
  [[nodiscard]] T* write(std::size_t count = kBlockRows) {
    if (lines_.size() * kLineValues < count) lines_ = std::vector<Line>((count + kLineValues - 1) / kLineValues);
    return reinterpret_cast<T*>(lines_.data());
  }
  [[nodiscard]] const T* read() const { return reinterpret_cast<const T*>(lines_.data()); }
  [[nodiscard]] const T& operator[](std::size_t index) const { return read()[index]; }

 private:
  static constexpr std::size_t kLineValues = 64 / sizeof(T);
  struct alignas(64) Line {
    std::array<T, kLineValues> values;
  };
  std::vector<Line> lines_;
};

// No integer of a vector lies outside. A peer's block may lie about it, which may spoil values but never memory.
struct Bounds {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] bool within(std::int64_t magnitude) const {
    return -magnitude <= low && low <= high && high <= magnitude;
  }
};

// What a vector holds, apart from the values.
struct Shape {
  Type type = Type::real;
  std::uint32_t size = 0;  // Of values: one a row, or one a run.
  bool in_runs = false;    // Value i lasts until row `ends[i]`. A constant is one run.
  bool nullable = false;   // `valid` is filled.
  bool floating = false;   // Reals are in `reals`; otherwise they are `integers` / 10^scale, within kMaxDigits.
  int scale = 0;
  Bounds bounds;
};

// A NULL has a slot, whose value means nothing but is safe to read.
struct Vector : Shape {
  Lanes<std::int64_t> integers;
  Lanes<double> reals;
  Lanes<std::string_view> texts;  // Into whatever the block was read from.
  Lanes<std::int64_t> valid;      // 1 or 0, as wide as the values so that loops over both vectorise well.
  Lanes<std::uint32_t> ends;

  void reset(const Shape& shape) { static_cast<Shape&>(*this) = shape; }
  [[nodiscard]] bool is_null(std::size_t index) const { return nullable && valid[index] == 0; }
  [[nodiscard]] bool is_constant() const { return in_runs && size == 1; }
};

// Divides `count` scaled integers, each within kMaxDigits, by 10^scale.
void unscale(const std::int64_t* digits, std::uint32_t count, int scale, double* out);

// Multiplies the digits so that they have `scale` places, no fewer than now. False, changing nothing, if they would
// pass kMaxDigits.
[[nodiscard]] bool rescale(Vector& decimals, int scale);

}  // namespace gridfold
