// min and max.
#include "agent/columns/decimal.hpp"
#include "agent/engine/accumulator.hpp"

namespace gridfold::engine {
namespace {

std::int64_t rank_of(std::int64_t value) { return value; }
std::int64_t rank_of(double value) { return word_of(value); }
std::string_view rank_of(std::string_view value) { return value; }

template <class T, bool kGreatest>
struct Extreme {
  std::int64_t seen = 0;
  T best{};

  static auto fields(auto& self) { return std::tie(self.seen, self.best); }

  // Gives the bytes that it came to own.
  std::size_t offer(const auto& value) {
    const bool better = seen == 0 || (kGreatest ? rank_of(best) < rank_of(value) : rank_of(value) < rank_of(best));
    seen = 1;
    if constexpr (std::is_same_v<T, std::string>) {
      const std::size_t before = best.capacity();
      if (better) best = value;
      return best.capacity() - before;
    } else {
      best = better ? value : best;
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
      const std::int64_t* bests = feed.reducer.extremes(feed.segments, words.integers.read(), feed.mask, kGreatest);
      for_each_segment(states, feed, [&](Extreme& state, std::size_t at) { state.offer(value_of(bests[at], in)); });
    }
    return owned;
  }

  static T value_of(std::int64_t word, const Shape& shape) {
    if constexpr (std::is_same_v<T, double>) {
      return shape.floating ? real_of(word) : Decimal{word, shape.scale}.value();
    } else {
      return word;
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
  return table;
}

}  // namespace gridfold::engine
