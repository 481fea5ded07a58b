// Makes an Accumulator from the state of one group, which needs:
//   static auto fields(auto& self)               std::tie of its int64, double and string members: the partial
//   static void update(State* states, const Feed& feed)
//   void merge(const State& other)
// A state that owns memory has `update` and `merge` return how many bytes they added.
#pragma once

#include <bit>
#include <string>
#include <tuple>
#include <type_traits>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/columns.hpp"

namespace gridfold::engine {

// Calls `visit(state, segment)` for each segment that has rows.
template <class State, class Visit>
void for_each_segment(State* states, const Feed& feed, const Visit& visit) {
  const std::size_t count = feed.segments.count;
  const std::uint32_t* groups = feed.groups;
  const std::int64_t* counts = feed.counts;
  for (std::size_t segment = 0; segment < count; ++segment) {
    if (counts[segment] != 0) visit(states[groups[segment]], segment);
  }
}

// Calls `visit(state, row)` for each row that counts.
template <class State, class Visit>
void for_each_row(State* states, const Feed& feed, const Visit& visit) {
  if (feed.segments.by_row()) return for_each_segment(states, feed, visit);
  for_each_segment(states, feed, [&](State& state, std::size_t segment) {
    for (std::size_t row = feed.segments.begin(segment); row < feed.segments.ends[segment]; ++row) {
      if (feed.mask == nullptr || feed.mask[row] != 0) visit(state, row);
    }
  });
}

template <class State>
class StateAccumulator final : public Accumulator {
 public:
  using Finish = Result<> (*)(const State& state, Column& out);  // Appends one value.
  explicit StateAccumulator(Finish finish) : finish_(finish) {}

  void resize(std::uint32_t groups) override {
    if (groups > states_.capacity()) states_.reserve(std::bit_ceil(groups));  // It doubles when the group table does.
    states_.resize(groups);
  }

  void update(const Feed& feed) override {
    charge([&] { return State::update(states_.data(), feed); });
  }

  void clear(std::uint32_t group) override { states_[group] = {}; }

  void combine(std::uint32_t group, std::uint32_t with) override {
    charge([&] { return states_[group].merge(states_[with]); });
  }

  void save(RowNumbers groups, Batch& out) const override {
    const std::size_t first_column = out.columns.size();
    const State blank;
    for_each_field(blank, [&](const auto& field) {
      Column& column = out.columns.emplace_back(Column{.type = type_of(field)});
      if (column.type == Type::real) column.reals.resize(groups.size());
      if (column.type == Type::integer) column.integers.resize(groups.size());
    });
    for (std::size_t row = 0; row < groups.size(); ++row) {
      Column* column = &out.columns[first_column];
      for_each_field(states_[groups[row]], [&](const auto& field) { store(*column++, row, field); });
    }
  }

  std::span<const Column> merge(std::span<const Column> columns, std::uint32_t first_row, const Segments& segments,
                                const std::uint32_t* groups) override {
    State saved;
    for (std::uint32_t segment = 0, row = 0; segment < segments.count; ++segment) {
      for (; row < segments.ends[segment]; ++row) {
        const Column* column = columns.data();
        for_each_field(saved, [&](auto& field) { load(*column++, first_row + row, field); });
        charge([&] { return states_[groups[segment]].merge(saved); });
      }
    }
    return columns.subspan(std::tuple_size_v<decltype(State::fields(saved))>);
  }

  Result<> finish(RowNumbers groups, Column& out) const override {
    for (const std::uint32_t group : groups) GRIDFOLD_TRY(finish_(states_[group], out));
    return {};
  }

  [[nodiscard]] std::uint64_t memory_bytes() const override { return heap_bytes(states_) + owned_bytes_; }

 private:
  static Type type_of(std::int64_t) { return Type::integer; }
  static Type type_of(double) { return Type::real; }
  static Type type_of(const std::string&) { return Type::text; }
  static void store(Column& column, std::size_t row, std::int64_t field) { column.integers[row] = field; }
  static void store(Column& column, std::size_t row, double field) { column.reals[row] = field; }
  static void store(Column& column, std::size_t /*row*/, const std::string& field) { append(column, field); }
  static void load(const Column& column, std::size_t row, std::int64_t& field) { field = column.integers[row]; }
  static void load(const Column& column, std::size_t row, double& field) { field = column.reals[row]; }
  static void load(const Column& column, std::size_t row, std::string& field) { field = column.text(row); }

  static void for_each_field(auto& state, const auto& visit) {
    std::apply([&](auto&... field) { (visit(field), ...); }, State::fields(state));
  }

  void charge(const auto& change) {
    if constexpr (std::is_void_v<decltype(change())>) {
      change();
    } else {
      owned_bytes_ += change();
    }
  }

  Finish finish_;
  std::vector<State> states_;
  std::uint64_t owned_bytes_ = 0;
};

template <class State, Result<> (*kFinish)(const State&, Column&)>
std::unique_ptr<Accumulator> accumulate() {
  return std::make_unique<StateAccumulator<State>>(kFinish);
}

}  // namespace gridfold::engine
