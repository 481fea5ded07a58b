// Builds, copies and weighs the columns that operators hold and hand on.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "agent/columns/column.hpp"

namespace gridfold::engine {

inline void append(Column& column, std::int64_t value) {
  column.integers.push_back(value);
  if (!column.valid.empty()) column.valid.push_back(1);
}

inline void append(Column& column, double value) {
  column.reals.push_back(value);
  if (!column.valid.empty()) column.valid.push_back(1);
}

// A run of one text shares its entry.
void append(Column& column, std::string_view value);
void append_null(Column& column);

// Those rows of the first `width` columns, in that order.
[[nodiscard]] Batch take_rows(const Batch& batch, std::size_t width, std::span<const std::uint32_t> rows);

template <class T>
[[nodiscard]] std::uint64_t heap_bytes(const std::vector<T>& values) {
  return std::uint64_t{values.capacity()} * sizeof(T);
}
[[nodiscard]] std::uint64_t heap_bytes(const Texts& texts);
[[nodiscard]] std::uint64_t heap_bytes(const Column& column);

}  // namespace gridfold::engine
