// Readings on their way into the store: for each a series, a time, where it came from, and its values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/append.hpp"
#include "agent/columns/column.hpp"
#include "agent/columns/table.hpp"

namespace gridfold {

// A series is its ids as text, each after one byte of length. Series therefore order shorter ids first, which for
// numeric ids is numeric order, and keep that order when a BIGINT key becomes VARCHAR.
inline constexpr std::size_t kMaxIdBytes = 255;  // What one byte can count; readers refuse a longer id.
inline void append_id(std::string& series, std::string_view id) {
  series += static_cast<char>(id.size());
  series += id;
}
[[nodiscard]] std::vector<std::string_view> ids_of(std::string_view series);

// Whether BIGINT holds `id` with nothing lost: no sign, no leading zero, at most 18 digits.
[[nodiscard]] bool is_numeric_id(std::string_view id);

// The key columns that a series spells out: all but `node`.
[[nodiscard]] std::vector<Field> stored_key(const TableSchema& schema);

// `to`, which is empty, becomes the rows of `from` that `order` lists.
void gather_column(Column& to, const Column& from, std::span<const std::uint32_t> order);

// Where to cut a long sequence of rows. The row that passes `text_bytes` is the last.
struct Capacity {
  std::size_t rows;
  std::size_t text_bytes;
};

struct Rows {
  static constexpr std::size_t kSeries = 0;
  static constexpr std::size_t kTime = 1;    // In a text table, the line number.
  static constexpr std::size_t kOrigin = 2;  // A file's line, from 1: of two rows the higher came later.
  static constexpr std::size_t kFirstValue = 3;
  static constexpr std::int64_t kStored = 0;  // The origin of a row that the store already had.

  std::vector<Column> columns;

  explicit Rows(std::span<const Field> values = {});

  [[nodiscard]] std::size_t size() const { return columns[kTime].integers.size(); }
  [[nodiscard]] std::string_view series(std::size_t row) const { return columns[kSeries].text(row); }
  [[nodiscard]] std::int64_t time(std::size_t row) const { return columns[kTime].integers[row]; }
  [[nodiscard]] std::int64_t origin(std::size_t row) const { return columns[kOrigin].integers[row]; }
  [[nodiscard]] std::size_t text_bytes() const;

  // Where the rows from `begin` that share its dictionary entry for the series end.
  [[nodiscard]] std::size_t run_end(std::size_t begin) const;

  // Appends rows [begin, end) of `from`, and NULL for the last value columns where it has fewer.
  void append(const Rows& from, std::size_t begin, std::size_t end);

  // Appends only those that fit, and returns where it stopped.
  std::size_t fill(const Rows& from, std::size_t begin, std::size_t end, Capacity capacity);
  [[nodiscard]] bool is_full(Capacity capacity) const {
    return size() >= capacity.rows || text_bytes() >= capacity.text_bytes;
  }

  // Becomes the rows of `from` that `order` lists. Both have the same columns.
  void gather(const Rows& from, std::span<const std::uint32_t> order);

  void reserve(std::size_t rows);
  void clear();  // Keeps the columns and their memory.
};

}  // namespace gridfold
