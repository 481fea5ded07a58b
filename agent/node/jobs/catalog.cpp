#include "agent/node/jobs/catalog.hpp"

#include <algorithm>

namespace gridfold {

void add_table(std::vector<TableSchema>& tables, const TableSchema& table) {
  const auto known = std::ranges::lower_bound(tables, table.name, {}, &TableSchema::name);
  if (known == tables.end() || known->name != table.name) {
    tables.insert(known, table);
  } else if (Result<TableSchema> both = united(*known, table)) {
    *known = std::move(*both);
  }
}

}  // namespace gridfold
