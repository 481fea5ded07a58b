// arg_min and arg_max. Of rows that tie, the one with the least value wins, wherever the rows are.
#include <algorithm>

#include "agent/columns/decimal.hpp"
#include "agent/engine/accumulator.hpp"

namespace gridfold::engine {
namespace {

// A text is held as it is, and anything else as its word.
template <class T>
auto held_form(const Vector& vector, std::size_t row) {
  if constexpr (std::is_same_v<T, std::string>) {
    return vector.texts[row];
  } else {
    if (vector.type != Type::real) return vector.integers[row];
    return word_of(vector.floating ? vector.reals[row] : Decimal{vector.integers[row], vector.scale}.value());
  }
}

std::size_t replace(std::int64_t& held, std::int64_t word) {
  held = word;
  return 0;
}

// Gives the bytes that it came to own.
std::size_t replace(std::string& held, std::string_view text) {
  const std::size_t before = held.capacity();
  return held.assign(text).capacity() - before;
}

template <class Value, class Key, bool kGreatest>
struct ArgExtreme {
  std::int64_t seen = 0;
  Key key{};
  Value value{};

  static auto fields(auto& self) { return std::tie(self.seen, self.key, self.value); }

  std::size_t offer(const auto& other_key, const auto& other_value) {
    const bool better = seen == 0 || (other_key == key ? other_value < value : (other_key > key) == kGreatest);
    seen = 1;
    return better ? replace(key, other_key) + replace(value, other_value) : 0;
  }

  std::size_t merge(const ArgExtreme& other) { return other.seen == 0 ? 0 : offer(other.key, other.value); }

  static std::size_t update(ArgExtreme* states, const Feed& feed) {
    std::size_t owned = 0;
    const auto offer_row = [&](ArgExtreme& state, std::size_t row) {
      owned += state.offer(held_form<Key>(*feed.arguments[1], row), held_form<Value>(*feed.arguments[0], row));
    };
    if constexpr (std::is_same_v<Key, std::string>) {
      for_each_row(states, feed, offer_row);
    } else {
      const Vector& keys = *feed.arguments[1];
      const std::int64_t* words = (keys.floating ? as_words(keys, feed.scratch) : keys).integers.read();
      const std::int64_t* best = feed.reducer.extremes(feed.segments, words, feed.mask, kGreatest);
      const Mask mask = mask_or_all(feed.mask);
      for_each_segment(states, feed, [&](ArgExtreme& state, std::size_t segment) {
        const std::int64_t* end = words + feed.segments.ends[segment];
        for (const auto* at = words + feed.segments.begin(segment); (at = std::find(at, end, best[segment])) != end;
             ++at) {
          if (mask[at - words] != 0) offer_row(state, static_cast<std::size_t>(at - words));
        }
      });
    }
    return owned;
  }
};

void append_held(Column& out, const std::string& text) { append(out, text); }
void append_held(Column& out, std::int64_t word) {
  out.type == Type::real ? append(out, real_of(word)) : append(out, out.type == Type::boolean ? word & 1 : word);
}

template <class State>
Result<> winner(const State& state, Column& out) {
  state.seen == 0 ? append_null(out) : append_held(out, state.value);
  return {};
}

template <class Value, class Key>
void add_arg_extremes(std::vector<Aggregate>& table, ValueType value, ValueType key) {
  table.push_back({{"arg_min", {value, key}, value}, accumulate<ArgExtreme<Value, Key, false>, winner>});
  table.push_back({{"arg_max", {value, key}, value}, accumulate<ArgExtreme<Value, Key, true>, winner>});
}

}  // namespace

std::vector<Aggregate> arg_extreme_aggregates() {
  using enum ValueType;
  std::vector<Aggregate> table;
  add_arg_extremes<std::string, std::string>(table, text, text);
  add_arg_extremes<std::int64_t, std::string>(table, any, text);
  for (const ValueType key : {boolean, integer, decimal, real, timestamp}) {
    add_arg_extremes<std::string, std::int64_t>(table, text, key);
    add_arg_extremes<std::int64_t, std::int64_t>(table, any, key);
  }
  return table;
}

}  // namespace gridfold::engine
