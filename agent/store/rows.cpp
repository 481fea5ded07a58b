#include "agent/store/rows.hpp"

#include <algorithm>

namespace gridfold {
namespace {

// `row_at(i)` is the row of `from` that goes to the i-th new place.
template <class RowAt>
void append_texts(Column& to, const Column& from, std::size_t count, RowAt row_at) {
  for (std::size_t i = 0; i < count;) {
    const std::size_t row = row_at(i);
    std::size_t end = i + 1;
    if (from.valid.empty()) {
      while (end < count && from.codes[row_at(end)] == from.codes[row]) ++end;
    }
    to.codes.insert(to.codes.end(), end - i, code_for(to.dictionary, from.is_null(row) ? "" : from.text(row)));
    i = end;
  }
}

template <class T>
void append_slice(std::vector<T>& to, const std::vector<T>& from, std::size_t begin, std::size_t end) {
  to.insert(to.end(), from.data() + begin, from.data() + end);
}

void append_column(Column& to, const Column& from, std::size_t begin, std::size_t end) {
  if (!from.valid.empty()) {
    to.valid.resize(to.size(), 1);
    append_slice(to.valid, from.valid, begin, end);
  } else if (!to.valid.empty()) {
    to.valid.resize(to.size() + end - begin, 1);
  }
  if (to.type == Type::text) {
    append_texts(to, from, end - begin, [begin](std::size_t i) { return begin + i; });
  } else if (to.type == Type::real) {
    append_slice(to.reals, from.reals, begin, end);
  } else {
    append_slice(to.integers, from.integers, begin, end);
  }
}

template <class T>
void gather_values(std::vector<T>& to, const std::vector<T>& from, std::span<const std::uint32_t> order) {
  if (from.empty()) return;
  to.resize(order.size());
  std::ranges::transform(order, to.begin(), [values = from.data()](std::uint32_t row) { return values[row]; });
}

}  // namespace

std::vector<std::string_view> ids_of(std::string_view series) {
  std::vector<std::string_view> ids;
  while (!series.empty()) {
    ids.push_back(series.substr(1, static_cast<unsigned char>(series[0])));
    series.remove_prefix(1 + ids.back().size());
  }
  return ids;
}

bool is_numeric_id(std::string_view id) {
  return !id.empty() && id.size() <= 18 && (id[0] != '0' || id.size() == 1) &&
         std::ranges::all_of(id, [](char c) { return c >= '0' && c <= '9'; });
}

std::vector<Field> stored_key(const TableSchema& schema) {
  std::vector<Field> key = schema.key;
  std::erase_if(key, [](const Field& field) { return field.name == kNodeColumn; });
  return key;
}

void gather_column(Column& to, const Column& from, std::span<const std::uint32_t> order) {
  if (from.type == Type::text)
    append_texts(to, from, order.size(), [order](std::size_t place) { return order[place]; });
  gather_values(to.integers, from.integers, order);
  gather_values(to.reals, from.reals, order);
  gather_values(to.valid, from.valid, order);
}

Rows::Rows(std::span<const Field> values)
    : columns{{.type = Type::text}, {.type = Type::integer}, {.type = Type::integer}} {
  for (const Field& field : values) columns.push_back({.type = field.type});
}

std::size_t Rows::text_bytes() const {
  std::size_t bytes = 0;
  for (const Column& column : columns) bytes += column.dictionary.bytes.size();
  return bytes;
}

std::size_t Rows::run_end(std::size_t begin) const {
  const std::vector<std::uint32_t>& codes = columns[kSeries].codes;
  std::size_t end = begin + 1;
  while (end < codes.size() && codes[end] == codes[begin]) ++end;
  return end;
}

void Rows::append(const Rows& from, std::size_t begin, std::size_t end) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (i < from.columns.size()) {
      append_column(columns[i], from.columns[i], begin, end);
    } else {
      append_null(columns[i], end - begin);
    }
  }
}

std::size_t Rows::fill(const Rows& from, std::size_t begin, std::size_t end, Capacity capacity) {
  end = std::min(end, begin + capacity.rows - size());
  const auto is_text = [](const Column& column) { return column.type == Type::text; };
  if (std::none_of(from.columns.begin() + kFirstValue, from.columns.end(), is_text)) {
    append(from, begin, end);
    return end;
  }
  std::size_t stop = begin;
  for (std::size_t bytes = text_bytes(); stop < end && bytes < capacity.text_bytes; ++stop) {
    for (const Column& column : std::span(from.columns).subspan(kFirstValue)) {
      if (!is_text(column) || column.is_null(stop)) continue;
      const bool repeats = stop > begin && !column.is_null(stop - 1) && column.codes[stop] == column.codes[stop - 1];
      if (!repeats) bytes += column.text(stop).size();
    }
  }
  append(from, begin, stop);
  return stop;
}

void Rows::gather(const Rows& from, std::span<const std::uint32_t> order) {
  clear();
  for (std::size_t i = 0; i < columns.size(); ++i) gather_column(columns[i], from.columns[i], order);
}

void Rows::reserve(std::size_t rows) {
  for (Column& column : columns) {
    if (column.type == Type::text) {
      column.codes.reserve(rows);
    } else if (column.type == Type::real) {
      column.reals.reserve(rows);
    } else {
      column.integers.reserve(rows);
    }
  }
}

void Rows::clear() {
  for (Column& column : columns) {
    column.integers.clear();
    column.reals.clear();
    column.codes.clear();
    column.dictionary.bytes.clear();
    column.dictionary.ends.clear();
    column.valid.clear();
  }
}

}  // namespace gridfold
