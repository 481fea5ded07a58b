#include "agent/engine/segments.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "agent/columns/simd.hpp"

namespace gridfold::engine {
namespace {

constexpr std::uint32_t kShortestRun = 3;  // On average; below it, going row by row is quicker.

Segments row_by_row(std::uint32_t rows) {
  static constexpr auto kEnds = [] {
    std::array<std::uint32_t, kBlockRows> ends{};
    std::iota(ends.begin(), ends.end(), 1);
    return ends;
  }();
  return {rows, rows, kEnds.data()};
}

GRIDFOLD_KERNEL std::uint64_t count_changes(const std::int64_t* words, std::uint32_t rows) {
  std::uint64_t changes = 0;
  for (std::size_t i = 1; i < rows; ++i) changes += words[i] != words[i - 1] ? 1 : 0;
  return changes;
}

// Gathers the rows at which any key changes.
class Cutter {
 public:
  Cutter(std::uint32_t rows, std::uint32_t* ends) : rows_(rows), ends_(ends) { ends_[0] = rows; }

  // Each is false once the segments are too short.
  bool cut_at(std::span<const std::uint32_t> ends) {
    if (ends.size() * kShortestRun > rows_) return false;
    std::array<std::uint32_t, kBlockRows> united;
    const auto last = std::set_union(ends_, ends_ + count_, ends.begin(), ends.end(), united.begin());
    count_ = static_cast<std::uint32_t>(std::copy(united.begin(), last, ends_) - ends_);
    return count_ * kShortestRun <= rows_;
  }

  bool cut_at_changes(const std::int64_t* words) {
    const std::uint64_t changes = count_changes(words, rows_);
    if (changes == 0 || changes * kShortestRun > rows_) return changes == 0;
    std::array<std::uint32_t, kBlockRows> ends;
    std::size_t count = 0;
    for (std::uint32_t row = 1; row < rows_; ++row) {
      ends[count] = row;
      count += words[row] != words[row - 1] ? 1 : 0;
    }
    return cut_at(std::span(ends).first(count));
  }

  bool cut_by(const Vector& key) {
    if (key.in_runs) return cut_at({key.ends.read(), key.size});
    if (key.type == Type::text) return false;
    return cut_at_changes(key.integers.read()) && (!key.nullable || cut_at_changes(key.valid.read()));
  }

  [[nodiscard]] Segments segments() const { return {rows_, count_, ends_}; }

 private:
  std::uint32_t rows_;
  std::uint32_t* ends_;
  std::uint32_t count_ = 1;
};

struct Least {
  std::int64_t operator()(std::int64_t a, std::int64_t b) const { return std::min(a, b); }
};
struct Greatest {
  std::int64_t operator()(std::int64_t a, std::int64_t b) const { return std::max(a, b); }
};

template <class Combine>
GRIDFOLD_KERNEL void reduce_each(Segments segments, const std::int64_t* values, std::int64_t neutral,
                                 std::int64_t* out) {
  for (std::size_t segment = 0, row = 0; segment < segments.count; ++segment) {
    std::int64_t result = neutral;
    for (const std::size_t end = segments.ends[segment]; row < end; ++row) result = Combine()(result, values[row]);
    out[segment] = result;
  }
}

template <class Combine>
const std::int64_t* reduce(const Segments& segments, const std::int64_t* values, std::int64_t neutral,
                           Lanes<std::int64_t>& out) {
  if (segments.by_row()) return values;
  reduce_each<Combine>(segments, values, neutral, out.write());
  return out.read();
}

GRIDFOLD_KERNEL void replace_masked(const std::int64_t* values, Mask mask, std::uint32_t rows, std::int64_t neutral,
                                    std::int64_t* out) {
  for (std::size_t i = 0; i < rows; ++i) out[i] = ((values[i] ^ neutral) & -mask[i]) ^ neutral;
}

}  // namespace

Segments cut_segments(std::span<const Vector* const> keys, std::uint32_t rows, Lanes<std::uint32_t>& ends) {
  Cutter cutter(rows, ends.write());
  const bool long_runs = std::ranges::all_of(keys, [&](const Vector* key) { return cutter.cut_by(*key); });
  return long_runs ? cutter.segments() : row_by_row(rows);
}

const std::int64_t* Reducer::masked(const std::int64_t* values, Mask mask, std::uint32_t rows, std::int64_t neutral) {
  if (mask == nullptr) return values;
  replace_masked(values, mask, rows, neutral, masked_.write());
  return masked_.read();
}

const std::int64_t* Reducer::counts(const Segments& segments, Mask mask) {
  if (mask != nullptr) return reduce<std::plus<>>(segments, mask, 0, counts_);
  if (segments.by_row()) return all_rows();
  std::adjacent_difference(segments.ends, segments.ends + segments.count, counts_.write());
  return counts_.read();
}

const std::int64_t* Reducer::sums(const Segments& segments, const std::int64_t* values, Mask mask) {
  return reduce<std::plus<>>(segments, masked(values, mask, segments.rows, 0), 0, results_);
}

const std::int64_t* Reducer::extremes(const Segments& segments, const std::int64_t* values, Mask mask, bool greatest) {
  const std::int64_t neutral = greatest ? Bounds().low : Bounds().high;
  const std::int64_t* kept = masked(values, mask, segments.rows, neutral);
  return greatest ? reduce<Greatest>(segments, kept, neutral, results_)
                  : reduce<Least>(segments, kept, neutral, results_);
}

}  // namespace gridfold::engine
