// Decides what each column of a file becomes in its table: part of the key, a value, or nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/ingest/csv_layout.hpp"
#include "agent/ingest/csv_survey.hpp"
#include "agent/ingest/loader.hpp"

namespace gridfold {

struct CsvPlan {
  struct Id {
    std::size_t key_index;              // In `schema.key`.
    std::optional<std::size_t> column;  // Without one, `tag` is the id in every row.
    std::string tag;
  };
  struct Value {
    std::size_t column;
    std::string unit;
  };

  // Lists only the file's values, and has no zone yet. A BIGINT key may still meet an id that is no number.
  TableSchema schema;
  std::vector<Id> ids;
  std::vector<Value> values;
  std::vector<std::size_t> empty_columns;
  std::vector<std::string> notes;
};

[[nodiscard]] Result<CsvPlan> plan_csv(const ImportJob& job, const CsvLayout& layout, const CsvSurvey& survey);

}  // namespace gridfold
