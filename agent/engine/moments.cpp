// Variance and standard deviation. Squares are taken round a nearby value, never round zero, so that a small spread
// on a large level (a register, a frequency) keeps its digits.
#include <algorithm>
#include <cmath>

#include "agent/columns/simd.hpp"
#include "agent/engine/accumulator.hpp"

namespace gridfold::engine {
namespace {

struct Deviations {
  double sum = 0;
  double squares = 0;
};

GRIDFOLD_KERNEL Deviations deviations_from(double pivot, const double* values, Mask mask, std::size_t count) {
  Reals sums{};
  Reals squares{};
  std::size_t i = 0;
  for (; i + kRealLanes <= count; i += kRealLanes) {
    Reals terms;
    load_masked(values + i, mask + i, pivot, terms);
    sums += terms;
    squares += terms * terms;
  }
  Deviations total;
  for (; i < count; ++i) {
    const double term = mask[i] != 0 ? values[i] - pivot : 0;
    total = {total.sum + term, total.squares + term * term};
  }
  for (std::size_t lane = 0; lane < kRealLanes; ++lane) total = {total.sum + sums[lane], total.squares + squares[lane]};
  return total;
}

struct Moments {
  std::int64_t rows = 0;
  double pivot = 0;  // One of the values. The mean is pivot + offset, which one double could not hold closely enough.
  double offset = 0;
  double squares = 0;  // Of the distances from the mean.

  static auto fields(auto& self) { return std::tie(self.rows, self.pivot, self.offset, self.squares); }

  // Chan, Golub and LeVeque's formula.
  void merge(const Moments& other) {
    if (other.rows == 0) return;
    if (rows == 0) {
      *this = other;
      return;
    }
    const double distance = (other.pivot - pivot) + (other.offset - offset);
    const double shift = distance * (static_cast<double>(other.rows) / static_cast<double>(rows + other.rows));
    squares += other.squares + distance * shift * static_cast<double>(rows);
    offset += shift;
    rows += other.rows;
  }

  static void update(Moments* states, const Feed& feed) {
    const double* values = as_floating(*feed.arguments[0], feed.scratch).reals.read();
    if (feed.segments.by_row()) {
      return for_each_row(states, feed, [&](Moments& state, std::size_t row) { state.merge({1, values[row]}); });
    }
    const Mask mask = mask_or_all(feed.mask);
    for_each_segment(states, feed, [&](Moments& state, std::size_t segment) {
      std::uint32_t first = feed.segments.begin(segment);
      while (mask[first] == 0) ++first;
      const auto total =
          deviations_from(values[first], values + first, mask + first, feed.segments.ends[segment] - first);
      const double offset = total.sum / static_cast<double>(feed.counts[segment]);
      state.merge({feed.counts[segment], values[first], offset, total.squares - total.sum * offset});
    });
  }
};

// `kLost` degrees of freedom: 1 for a sample, 0 for a population.
template <std::int64_t kLost, bool kRoot>
Result<> dispersion(const Moments& state, Column& out) {
  if (state.rows <= kLost) {
    append_null(out);
    return {};
  }
  const double variance = state.rows == 1 ? 0 : state.squares / static_cast<double>(state.rows - kLost);
  if (!std::isfinite(variance)) return fail(Errc::bad_input, "a variance overflows: its values are huge or not finite");
  append(out, kRoot ? std::sqrt(std::max(variance, 0.0)) : std::max(variance, 0.0));
  return {};
}

}  // namespace

std::vector<Aggregate> moment_aggregates() {
  using enum ValueType;
  return {
      {{"var_samp", {real}, real}, accumulate<Moments, dispersion<1, false>>},
      {{"var_pop", {real}, real}, accumulate<Moments, dispersion<0, false>>},
      {{"stddev_samp", {real}, real}, accumulate<Moments, dispersion<1, true>>},
      {{"stddev_pop", {real}, real}, accumulate<Moments, dispersion<0, true>>},
  };
}

}  // namespace gridfold::engine
