// min and max.
#include <algorithm>

#include "agent/engine/accumulator.hpp"

namespace gridfold::engine {
namespace {

bool is_below(const auto& a, const auto& b) { return a < b; }
bool is_below(double a, double b) { return a < b || (b != b && a == a); }  // NaN is above all else.

template <class T, bool kGreatest>
struct Extreme {
  std::int64_t seen = 0;
  T best{};

  static auto fields(auto& self) { return std::tie(self.seen, self.best); }

  // Gives the bytes that it came to own.
  std::size_t offer(const auto& value) {
    const bool better = seen == 0 || (kGreatest ? is_below(best, value) : is_below(value, best));
    seen = 1;
    if constexpr (std::is_same_v<T, std::string>) {
      const std::size_t before = best.capacity();
      if (better) best = value;
      return best.capacity() - before;
    } else {
      if (better) best = value;
      return 0;
    }
  }

  std::size_t merge(const Extreme& other) { return other.seen == 0 ? 0 : offer(other.best); }

  static std::size_t update(Extreme* states, const Feed& feed) {
    const Vector& in = *feed.arguments[0];
    std::size_t owned = 0;
    if constexpr (std::is_same_v<T, std::string>) {
      for_each_row(states, feed, [&](Extreme& state, std::size_t row) { owned += state.offer(in.texts[row]); });
    } else {
      const Vector& words = in.floating ? as_words(in, feed.scratch) : in;
      const std::int64_t* found = feed.reducer.extremes(feed.segments, words.integers.read(), feed.mask, kGreatest);
      const T* bests = values_of(found, feed);
      for_each_segment(states, feed, [&](Extreme& state, std::size_t segment) { state.offer(bests[segment]); });
    }
    return owned;
  }

  static const T* values_of(const std::int64_t* words, const Feed& feed) {
    if constexpr (std::is_same_v<T, double>) {
      const Shape& shape = *feed.arguments[0];
      double* values = feed.scratch.reals.write();
      if (shape.floating) std::transform(words, words + feed.segments.count, values, real_of);
      if (!shape.floating) unscale(words, feed.segments.count, shape.scale, values);
      return values;
    } else {
      return words;
    }
  }
};

template <class State>
Result<> best(const State& state, Column& out) {
  state.seen == 0 ? append_null(out) : append(out, state.best);
  if (out.type == Type::boolean) out.integers.back() &= 1;  // A peer's state could be any integer.
  return {};
}

template <class T>
void add_both(std::vector<Aggregate>& table, ValueType type) {
  table.push_back({{"min", {type}, type}, accumulate<Extreme<T, false>, best>});
  table.push_back({{"max", {type}, type}, accumulate<Extreme<T, true>, best>});
}

}  // namespace

std::vector<Aggregate> extreme_aggregates() {
  using enum ValueType;
  std::vector<Aggregate> table;
  add_both<std::string>(table, text);
  for (const ValueType type : {boolean, integer, timestamp}) add_both<std::int64_t>(table, type);
  for (const ValueType type : {decimal, real}) add_both<double>(table, type);
  table.push_back({{"bool_and", {boolean}, boolean}, accumulate<Extreme<std::int64_t, false>, best>});
  table.push_back({{"bool_or", {boolean}, boolean}, accumulate<Extreme<std::int64_t, true>, best>});
  return table;
}

}  // namespace gridfold::engine
