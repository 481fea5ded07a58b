// Numbers, times and truth values as text, the same in every result and in a program's input.
#pragma once

#include <string>

#include "agent/columns/calendar.hpp"
#include "agent/columns/column.hpp"

namespace gridfold {

// For a value that is neither NULL nor text. A double gets the fewest digits that read back as itself.
void append_value_text(std::string& out, const Column& column, std::size_t row, const Zone& zone);

}  // namespace gridfold
