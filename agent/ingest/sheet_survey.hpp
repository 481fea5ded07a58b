// Looks a file over before it is read: its first rows, and on to its end if a question is still open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/columns/column.hpp"
#include "agent/ingest/sheet.hpp"

namespace gridfold {

struct ColumnSurvey {
  std::optional<Type> type;     // nullopt where the column has no value.
  std::string unit;             // Written beside each number.
  bool is_stated_text = false;  // By --type, or by quotes.

  Texts sample;  // The first rows' cells.
};

// In which order a file lists its times.
enum class Direction : std::uint8_t { forward, backward, shuffled };

struct SheetSurvey {
  std::vector<ColumnSurvey> columns;
  DateOrder date_order = DateOrder::unknown;
  DecimalMark decimal_mark = DecimalMark::point;
  Direction direction = Direction::forward;
  std::int64_t usual_step = 0;  // The commonest gap between the first rows' times; 0 where they have only one.
  std::vector<std::string> notes;
};

// Fails, naming the option, where the whole file leaves the date order or the decimal mark in doubt.
// `known` are the columns that the table has: they keep their types.
[[nodiscard]] Result<SheetSurvey> survey_sheet(Input& input, const Sheet& sheet, const ImportOptions& options,
                                               std::span<const Field> known);

}  // namespace gridfold
