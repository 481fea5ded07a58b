// count, sum and avg.
#include "agent/columns/simd.hpp"
#include "agent/engine/accumulator.hpp"
#include "agent/engine/totals.hpp"

namespace gridfold::engine {
namespace {

struct Count {
  std::int64_t rows = 0;

  static auto fields(auto& self) { return std::tie(self.rows); }
  static void update(Count* states, const Feed& feed) {
    for_each_segment(states, feed, [&](Count& state, std::size_t segment) { state.rows += feed.counts[segment]; });
  }
  void merge(const Count& other) { rows += other.rows; }
};

// Adds a block of integers, each times `factor`, to the `exact` totals.
template <class State>
void add_integers(State* states, const Feed& feed, std::int64_t factor) {
  const Vector& in = *feed.arguments[0];
  const std::int64_t most = std::numeric_limits<std::int64_t>::max() / kBlockRows;
  if (!in.bounds.within(most)) {
    return for_each_row(states, feed, [&](State& state, std::size_t row) {
      ++state.rows;
      state.exact.add_product(in.integers[row], factor);
    });
  }
  const std::int64_t* sums = feed.reducer.sums(feed.segments, in.integers.read(), feed.mask);
  const bool small = in.bounds.within(most / factor);
  for_each_segment(states, feed, [&, counts = feed.counts](State& state, std::size_t segment) {
    state.rows += counts[segment];
    small ? state.exact.add(sums[segment] * factor) : state.exact.add_product(sums[segment], factor);
  });
}

GRIDFOLD_KERNEL Compensated<double> sum_of(const double* values, Mask mask, std::size_t count) {
  Compensated<Reals> lanes;
  std::size_t i = 0;
  for (; i + kRealLanes <= count; i += kRealLanes) {
    Reals terms;
    load_masked(values + i, mask + i, 0, terms);
    lanes.add(terms);
  }
  Compensated<double> total;
  for (; i < count; ++i) total.add(mask[i] != 0 ? values[i] : 0);
  for (std::size_t lane = 0; lane < kRealLanes; ++lane) total.add({lanes.sum[lane], lanes.error[lane]});
  return total;
}

// Adds a block of doubles to the `inexact` totals.
template <class State>
void add_doubles(State* states, const Feed& feed) {
  const double* values = as_floating(*feed.arguments[0], feed.scratch).reals.read();
  const Segments& segments = feed.segments;
  if (segments.rows < 2 * kRealLanes * segments.count) {
    return for_each_row(states, feed, [&](State& state, std::size_t row) {
      ++state.rows;
      state.inexact.add(values[row]);
    });
  }
  const Mask mask = mask_or_all(feed.mask);
  for_each_segment(states, feed, [&](State& state, std::size_t segment) {
    const std::uint32_t begin = segments.begin(segment);
    state.rows += feed.counts[segment];
    state.inexact.add(sum_of(values + begin, mask + begin, segments.ends[segment] - begin));
  });
}

struct IntegerSum {
  std::int64_t rows = 0;
  WideTotal exact;

  static auto fields(auto& self) { return std::tie(self.rows, self.exact.low, self.exact.high); }
  static void update(IntegerSum* states, const Feed& feed) { add_integers(states, feed, 1); }
  void merge(const IntegerSum& other) {
    rows += other.rows;
    exact.add(other.exact);
  }
  [[nodiscard]] double over(std::int64_t count) const { return exact.quotient(0, count); }
};

struct RealSum {
  std::int64_t rows = 0;
  Compensated<double> inexact;

  static auto fields(auto& self) { return std::tie(self.rows, self.inexact.sum, self.inexact.error); }
  static void update(RealSum* states, const Feed& feed) { add_doubles(states, feed); }
  void merge(const RealSum& other) {
    rows += other.rows;
    inexact.add(other.inexact);
  }
  [[nodiscard]] double over(std::int64_t count) const { return inexact.value() / static_cast<double>(count); }
};

// Which total a value joins depends on the value alone, so the exact one does not depend on blocks or nodes.
struct DecimalSum {
  std::int64_t rows = 0;
  WideTotal exact;  // With kMaxScale places.
  Compensated<double> inexact;

  static auto fields(auto& self) {
    return std::tie(self.rows, self.exact.low, self.exact.high, self.inexact.sum, self.inexact.error);
  }
  static void update(DecimalSum* states, const Feed& feed) {
    const Vector& in = *feed.arguments[0];
    if (!in.floating) return add_integers(states, feed, power_of_ten(kMaxScale - in.scale));
    if (in.size > 1 && !may_hold_decimals(in)) return add_doubles(states, feed);
    for_each_row(states, feed, [&](DecimalSum& state, std::size_t row) { state.add(in.reals[row]); });
  }
  void add(double value) {
    ++rows;
    const auto decimal = longest_decimal(value);
    decimal ? exact.add_product(decimal->digits, power_of_ten(kMaxScale - decimal->scale)) : inexact.add(value);
  }
  void merge(const DecimalSum& other) {
    rows += other.rows;
    exact.add(other.exact);
    inexact.add(other.inexact);
  }
  [[nodiscard]] double over(std::int64_t count) const {
    return exact.quotient(kMaxScale, count) + inexact.value() / static_cast<double>(count);
  }
};

Result<> count(const Count& state, Column& out) {
  append(out, state.rows);
  return {};
}

Result<> whole_sum(const IntegerSum& state, Column& out) {
  if (state.exact.high != 0) return fail(Errc::bad_input, "a sum overflows BIGINT: cast its argument to DOUBLE");
  state.rows == 0 ? append_null(out) : append(out, state.exact.low);
  return {};
}

template <class State>
Result<> sum(const State& state, Column& out) {
  state.rows == 0 ? append_null(out) : append(out, state.over(1));
  return {};
}

template <class State>
Result<> mean(const State& state, Column& out) {
  state.rows == 0 ? append_null(out) : append(out, state.over(state.rows));
  return {};
}

}  // namespace

std::vector<Aggregate> sum_aggregates() {
  using enum ValueType;
  return {
      {{"count", {}, integer}, accumulate<Count, count>},
      {{"count", {any}, integer}, accumulate<Count, count>},
      {{"sum", {boolean}, integer}, accumulate<IntegerSum, whole_sum>},
      {{"count_if", {boolean}, integer}, accumulate<IntegerSum, whole_sum>},
      {{"sum", {integer}, integer}, accumulate<IntegerSum, whole_sum>},
      {{"sum", {decimal}, decimal}, accumulate<DecimalSum, sum>},
      {{"sum", {real}, real}, accumulate<RealSum, sum>},
      {{"avg", {integer}, real}, accumulate<IntegerSum, mean>},
      {{"avg", {decimal}, real}, accumulate<DecimalSum, mean>},
      {{"avg", {real}, real}, accumulate<RealSum, mean>},
  };
}

}  // namespace gridfold::engine
