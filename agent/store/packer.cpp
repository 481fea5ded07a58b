#include "agent/store/packer.hpp"

#include <algorithm>
#include <cmath>

#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kSplitCells = 1U << 20;       // About 8 MB decoded, however wide the table is.
constexpr std::size_t kSplitTextBytes = 1'000'000;  // A task's worth of text.

bool same_value(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row) {
  if (a.type == Type::text) return a.text(a_row) == b.text(b_row);
  if (a.type != Type::real) return a.integers[a_row] == b.integers[b_row];
  return a.reals[a_row] == b.reals[b_row] || (std::isnan(a.reals[a_row]) && std::isnan(b.reals[b_row]));
}

std::string value_text(const Column& column, std::size_t row) {
  if (column.type == Type::text) return std::string(column.text(row));
  if (column.type == Type::boolean) return column.integers[row] != 0 ? "true" : "false";
  return column.type == Type::real ? fmt::format("{}", column.reals[row]) : std::to_string(column.integers[row]);
}

void set_last(Column& to, const Column& from, std::size_t row) {
  if (!to.valid.empty()) to.valid.back() = 1;
  if (to.type == Type::text) {
    to.codes.back() = static_cast<std::uint32_t>(to.dictionary.size());
    to.dictionary.push_back(from.text(row));
  } else if (to.type == Type::real) {
    to.reals.back() = from.reals[row];
  } else {
    to.integers.back() = from.integers[row];
  }
}

}  // namespace

Capacity split_capacity(const TableSchema& schema) {
  return {std::min<std::size_t>(kMaxSplitRows, kSplitCells / schema.fields().size()), kSplitTextBytes};
}

Packer::Packer(const TableSchema& schema, const WriteOptions& options, Sink sink)
    : schema_(schema),
      options_(options),
      sink_(std::move(sink)),
      capacity_(split_capacity(schema)),
      packed_(schema.values) {
  packed_.reserve(capacity_.rows);
}

Result<> Packer::add(const Rows& rows, std::size_t begin, std::size_t end) {
  const std::string_view series = rows.series(begin);
  const bool drops_series = series == options_.dropped_series;
  const auto is_replaced = [&times = options_.dropped_times](std::int64_t time) {
    return times && times->first <= time && time <= times->second;
  };
  while (begin < end) {
    const bool drops_stored =
        drops_series || rows.time(begin) < options_.dropped_before || is_replaced(rows.time(begin));
    const std::size_t last = packed_.size() - 1;
    if (drops_stored && rows.origin(begin) == Rows::kStored) {
      ++counts_.dropped;
      ++begin;
    } else if (packed_.size() > 0 && packed_.time(last) == rows.time(begin) && packed_.series(last) == series) {
      GRIDFOLD_TRY(combine_with_last(rows, begin++));
    } else {
      std::size_t stop = begin + 1;
      while (!drops_stored && stop < end && rows.time(stop) != rows.time(stop - 1) && !is_replaced(rows.time(stop)))
        ++stop;
      GRIDFOLD_TRY(add_distinct(rows, begin, stop));
      begin = stop;
    }
  }
  return {};
}

Result<> Packer::add_distinct(const Rows& rows, std::size_t begin, std::size_t end) {
  for (std::size_t row = begin; row < end; ++row) counts_.added += rows.origin(row) != Rows::kStored ? 1 : 0;
  while (begin < end) {
    if (packed_.is_full(capacity_)) {
      GRIDFOLD_TRY(sink_(packed_));
      packed_.clear();
    }
    begin = packed_.fill(rows, begin, end, capacity_);
  }
  return {};
}

Result<> Packer::combine_with_last(const Rows& rows, std::size_t row) {
  const std::size_t last = packed_.size() - 1;
  bool extended = false;
  bool replaced = false;
  for (std::size_t i = Rows::kFirstValue; i < rows.columns.size(); ++i) {
    const Column& later = rows.columns[i];
    Column& earlier = packed_.columns[i];
    if (later.is_null(row)) continue;
    if (earlier.is_null(last)) {
      extended = true;
    } else if (options_.earlier_stays || same_value(earlier, last, later, row)) {
      continue;
    } else if (options_.refuse) {
      return options_.refuse({.ids = ids_of(rows.series(row)),
                              .time = rows.time(row),
                              .column = schema_.values[i - Rows::kFirstValue].name,
                              .earlier = {packed_.origin(last), value_text(earlier, last)},
                              .later = {rows.origin(row), value_text(later, row)}});
    } else {
      replaced = true;
    }
    set_last(earlier, later, row);
  }
  if (extended || replaced) packed_.columns[Rows::kOrigin].integers.back() = rows.origin(row);
  const RowOutcome outcome = replaced ? RowOutcome::replaced : extended ? RowOutcome::extended : RowOutcome::repeated;
  counts_.count(outcome);
  return options_.on_overlap ? options_.on_overlap(rows.origin(row), outcome) : Result<>();
}

Result<WriteCounts> Packer::finish() {
  if (packed_.size() > 0) GRIDFOLD_TRY(sink_(packed_));
  return counts_;
}

}  // namespace gridfold
