// DuckDB's spellings that PostgreSQL's parser lacks, and what is inserted into a query to make them its own.
#pragma once

#include <map>
#include <string>

#include "agent/sql/query_text.hpp"

namespace gridfold::sql {

class Respelling {
 public:
  // Quotes the 1 DAY of INTERVAL 1 DAY, and follows GROUP BY ALL with the key DEFAULT.
  explicit Respelling(const QueryText& query);

  // Of the subquery whose bracket opens at `place`. False where it has been given one, or is never closed.
  [[nodiscard]] bool add_alias(Place place);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] Place as_written(Place in_text) const;
  [[nodiscard]] bool is_empty() const { return insertions_.empty(); }

 private:
  const QueryText& query_;
  std::map<Place, std::string> insertions_;
};

}  // namespace gridfold::sql
