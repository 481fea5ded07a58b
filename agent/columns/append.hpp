// Adds rows to the end of a column.
#pragma once

#include <cstdint>
#include <string_view>

#include "agent/columns/column.hpp"

namespace gridfold {

inline void append(Column& column, std::int64_t value) {
  column.integers.push_back(value);
  if (!column.valid.empty()) column.valid.push_back(1);
}

inline void append(Column& column, double value) {
  column.reals.push_back(value);
  if (!column.valid.empty()) column.valid.push_back(1);
}

// The entry for the next row's text, added unless it is the last one: a run of one text shares its entry.
[[nodiscard]] std::uint32_t code_for(Texts& dictionary, std::string_view text);

void append(Column& column, std::string_view value);
void append_null(Column& column, std::size_t count = 1);

}  // namespace gridfold
