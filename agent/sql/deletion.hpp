// DELETE and DROP TABLE: SQL text in, the rows to remove out.
#pragma once

#include "agent/sql/planner.hpp"
#include "schema/deletion.hpp"

namespace gridfold::sql {

struct PlannedDeletion {
  Deletion deletion;
  bool if_exists = false;
};

[[nodiscard]] bool is_deletion(const std::string& text);  // By its first word.

// A WHERE that is not on the key, `node` and the time is refused. DROP TABLE does not look at the setting's tables.
[[nodiscard]] Result<PlannedDeletion> plan_deletion(std::string text, Setting setting);

}  // namespace gridfold::sql
