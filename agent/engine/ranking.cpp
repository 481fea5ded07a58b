// The window functions of standard SQL: a row's place in its partition, and the values of other rows.
#include <algorithm>

#include "agent/engine/window_function.hpp"

namespace gridfold::engine {
namespace {

void append_count(Column& out, std::uint64_t count) { append(out, static_cast<std::int64_t>(count)); }
void append_share(Column& out, std::uint64_t part, std::uint64_t whole) {
  append(out, whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
}

void row_number(const WindowRow& at, Column& out) { append_count(out, at.row - at.partition.begin + 1); }
void rank(const WindowRow& at, Column& out) { append_count(out, at.peers.begin - at.partition.begin + 1); }
void dense_rank(const WindowRow& at, Column& out) { append_count(out, at.peer_group); }
void percent_rank(const WindowRow& at, Column& out) {
  append_share(out, at.peers.begin - at.partition.begin, at.partition.size() - 1);
}
void cume_dist(const WindowRow& at, Column& out) {
  append_share(out, at.peers.end - at.partition.begin, at.partition.size());
}

// The first tiles have one row more than the others.
void ntile(const WindowRow& at, Column& out) {
  if (at[0].is_null() || at[0].integer() <= 0) return append_null(out);
  const std::uint64_t tiles = std::min(static_cast<std::uint64_t>(at[0].integer()), at.partition.size());
  const std::uint64_t small = at.partition.size() / tiles;
  const std::uint64_t large_tiles = at.partition.size() % tiles;
  const std::uint64_t index = at.row - at.partition.begin;
  append_count(out, 1 + (index < large_tiles * (small + 1) ? index / (small + 1) : (index - large_tiles) / small));
}

// The arguments are a value, a distance in rows, and a value for where there is no such row.
template <bool kAhead>
void shifted(const WindowRow& at, Column& out) {
  if (at.columns.size() > 1 && at[1].is_null()) return append_null(out);
  const auto distance = static_cast<std::uint64_t>(at.columns.size() > 1 ? at[1].integer() : 1);
  const std::uint64_t row = kAhead ? at.row + distance : at.row - distance;
  if (row >= at.partition.begin && row < at.partition.end) return at.at(0, row).append_to(out);
  at.columns.size() > 2 ? at[2].append_to(out) : append_null(out);
}

void first_value(const WindowRow& at, Column& out) {
  at.frame.size() == 0 ? append_null(out) : at.at(0, at.frame.begin).append_to(out);
}
void last_value(const WindowRow& at, Column& out) {
  at.frame.size() == 0 ? append_null(out) : at.at(0, at.frame.end - 1).append_to(out);
}

// Numbers the runs of equal values from 0.
struct ChangeCount {
  std::uint64_t changes = 0;

  void operator()(const WindowRow& at, Column& out) {
    changes = at.is_first() ? 0 : changes + (at[0].compare(at.at(0, at.row - 1)) != 0 ? 1 : 0);
    append_count(out, changes);
  }
};

}  // namespace

std::vector<WindowFunction> ranking_functions() {
  using enum ValueType;
  using enum WindowFunction::Reach;
  return {
      {{"row_number", {}, integer}, row_number},
      {{"rank", {}, integer}, rank},
      {{"dense_rank", {}, integer}, dense_rank},
      {{"percent_rank", {}, real}, percent_rank},
      {{"cume_dist", {}, real}, cume_dist},
      {{"ntile", {integer}, integer}, ntile},
      {{"lag", {any}}, shifted<false>, distance},
      {{"lag", {any, integer}}, shifted<false>, distance},
      {{"lag", {any, integer, any}}, shifted<false>, distance},
      {{"lead", {any}}, shifted<true>, distance},
      {{"lead", {any, integer}}, shifted<true>, distance},
      {{"lead", {any, integer, any}}, shifted<true>, distance},
      {{"first_value", {any}}, first_value, frame},
      {{"last_value", {any}}, last_value, frame},
      {{"conditional_change_event", {any}, integer}, ChangeCount()},
  };
}

}  // namespace gridfold::engine
