// Decides what each column of a file becomes in its table: part of the key, a value, or nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/ingest/loader.hpp"
#include "agent/ingest/sheet.hpp"
#include "agent/ingest/sheet_survey.hpp"

namespace gridfold {

struct SheetPlan {
  struct Id {
    std::size_t key_index;              // In `schema.key`.
    std::optional<std::size_t> column;  // Without one, `tag` is the id in every row.
    std::string tag;
    bool keeps_quoted = false;  // As for Sheet::text_in.
  };
  struct Value {
    std::size_t column;
    std::string unit;
    bool keeps_quoted = false;
  };

  // Lists only the file's values, and has no zone yet. A BIGINT key may still meet an id that is no number.
  TableSchema schema;
  std::vector<Id> ids;
  std::vector<Value> values;
  std::vector<std::size_t> empty_columns;
  std::vector<std::string> notes;
};

[[nodiscard]] Result<SheetPlan> plan_sheet(const ImportJob& job, const Sheet& sheet, const SheetSurvey& survey);

}  // namespace gridfold
