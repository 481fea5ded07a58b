// Variance, covariance and regression. Squares are taken round a nearby value, never round zero, so that a small spread
// on a large level (a register, a frequency) keeps its digits.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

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

// The sum of the products of two columns' distances from their first values.
GRIDFOLD_KERNEL double products_of(const double* xs, const double* ys, Mask mask, std::size_t count) {
  Reals sums{};
  std::size_t i = 0;
  for (; i + kRealLanes <= count; i += kRealLanes) {
    Reals x;
    Reals y;
    load_masked(xs + i, mask + i, xs[0], x);
    load_masked(ys + i, mask + i, ys[0], y);
    sums += x * y;
  }
  double total = 0;
  for (; i < count; ++i) total += mask[i] != 0 ? (xs[i] - xs[0]) * (ys[i] - ys[0]) : 0;
  for (std::size_t lane = 0; lane < kRealLanes; ++lane) total += sums[lane];
  return total;
}

// A segment, from its first row that counts.
struct CountedRows {
  CountedRows(const Feed& feed, std::size_t segment) : first(feed.segments.begin(segment)), rows(feed.counts[segment]) {
    while (mask_or_all(feed.mask)[first] == 0) ++first;
    mask = mask_or_all(feed.mask) + first;
    length = feed.segments.ends[segment] - first;
  }

  std::size_t first;
  std::int64_t rows;
  Mask mask = nullptr;
  std::size_t length = 0;
};

struct Moments {
  std::int64_t rows = 0;
  double pivot = 0;  // One of the values. The mean is pivot + offset, which one double could not hold closely enough.
  double offset = 0;
  double squares = 0;  // Of the distances from the mean.

  static auto fields(auto& self) { return std::tie(self.rows, self.pivot, self.offset, self.squares); }

  [[nodiscard]] double distance_to(const Moments& other) const {
    return (other.pivot - pivot) + (other.offset - offset);
  }

  [[nodiscard]] static Moments of(const double* column, const CountedRows& counted) {
    const double* values = column + counted.first;
    const Deviations total = deviations_from(values[0], values, counted.mask, counted.length);
    const double offset = total.sum / static_cast<double>(counted.rows);
    return {counted.rows, values[0], offset, total.squares - total.sum * offset};
  }

  // Chan, Golub and LeVeque's formula.
  void merge(const Moments& other) {
    if (other.rows == 0) return;
    if (rows == 0) {
      *this = other;
      return;
    }
    const double distance = distance_to(other);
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
    for_each_segment(states, feed,
                     [&](Moments& state, std::size_t segment) { state.merge(of(values, {feed, segment})); });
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

// Of pairs. As in SQL, y is the first argument.
struct Comoments {
  Moments y;
  Moments x;
  double products = 0;  // Of the two distances from the means.

  static auto fields(auto& self) {
    return std::tuple_cat(Moments::fields(self.y), Moments::fields(self.x), std::tie(self.products));
  }

  void merge(const Comoments& other) {
    if (other.x.rows == 0) return;
    const double weight =
        static_cast<double>(x.rows) * static_cast<double>(other.x.rows) / static_cast<double>(x.rows + other.x.rows);
    products += other.products + (x.rows == 0 ? 0 : x.distance_to(other.x) * y.distance_to(other.y) * weight);
    y.merge(other.y);
    x.merge(other.x);
  }

  static void update(Comoments* states, const Feed& feed) {
    std::array<double, kBlockRows> ys;
    std::copy_n(as_floating(*feed.arguments[0], feed.scratch).reals.read(), feed.segments.rows, ys.data());
    const double* xs = as_floating(*feed.arguments[1], feed.scratch).reals.read();
    if (feed.segments.by_row()) {
      return for_each_row(states, feed,
                          [&](Comoments& state, std::size_t row) { state.merge({{1, ys[row]}, {1, xs[row]}}); });
    }
    for_each_segment(states, feed, [&](Comoments& state, std::size_t segment) {
      const CountedRows counted(feed, segment);
      Comoments part{Moments::of(ys.data(), counted), Moments::of(xs, counted)};
      part.products = products_of(xs + counted.first, ys.data() + counted.first, counted.mask, counted.length) -
                      part.x.offset * part.y.offset * part.count();
      state.merge(part);
    });
  }

  [[nodiscard]] double count() const { return static_cast<double>(x.rows); }
  [[nodiscard]] double slope() const { return products / x.squares; }
  [[nodiscard]] double correlation() const { return products / (std::sqrt(x.squares) * std::sqrt(y.squares)); }
};

using Statistic = std::optional<double>;
Statistic covar_pop(const Comoments& pairs) { return pairs.products / pairs.count(); }
Statistic covar_samp(const Comoments& pairs) {
  return pairs.x.rows < 2 ? Statistic() : pairs.products / (pairs.count() - 1);
}
Statistic corr(const Comoments& pairs) { return pairs.correlation(); }
Statistic regr_slope(const Comoments& pairs) { return pairs.slope(); }
Statistic regr_intercept(const Comoments& pairs) {
  if (pairs.x.squares == 0) return std::nullopt;
  return (pairs.y.pivot + pairs.y.offset) - pairs.slope() * (pairs.x.pivot + pairs.x.offset);
}
Statistic regr_r2(const Comoments& pairs) {
  if (pairs.x.squares == 0) return std::nullopt;
  return pairs.y.squares == 0 ? 1 : pairs.correlation() * pairs.correlation();
}

template <Statistic (*kCompute)(const Comoments&)>
Result<> of_pairs(const Comoments& state, Column& out) {
  const Statistic value = state.x.rows == 0 ? std::nullopt : kCompute(state);
  value ? append(out, std::isnan(*value) ? std::numeric_limits<double>::quiet_NaN() : *value) : append_null(out);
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
      {{"covar_pop", {real, real}, real}, accumulate<Comoments, of_pairs<covar_pop>>},
      {{"covar_samp", {real, real}, real}, accumulate<Comoments, of_pairs<covar_samp>>},
      {{"corr", {real, real}, real}, accumulate<Comoments, of_pairs<corr>>},
      {{"regr_slope", {real, real}, real}, accumulate<Comoments, of_pairs<regr_slope>>},
      {{"regr_intercept", {real, real}, real}, accumulate<Comoments, of_pairs<regr_intercept>>},
      {{"regr_r2", {real, real}, real}, accumulate<Comoments, of_pairs<regr_r2>>},
  };
}

}  // namespace gridfold::engine
