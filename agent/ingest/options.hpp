// An import's options, checked and in the form that the readers use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/columns/column.hpp"
#include "agent/ingest/import_request.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/stamps.hpp"

namespace gridfold {

struct Assignment {
  std::string name;
  std::string value;
};

struct ImportOptions {
  std::string table;
  std::optional<Zone> zone;
  std::vector<std::string> key;     // Normal names.
  std::vector<Assignment> tags;     // Normal names.
  std::vector<Assignment> renames;  // From the header as typed, to a normal name.
  DateOrder date_order = DateOrder::unknown;
  std::optional<DecimalMark> decimal_mark;
  bool replace = false;
  std::vector<std::string> skipped;  // Headers as typed.
  bool end_stamps = false;
  std::string measurement;
  std::optional<std::int64_t> stamp_unit;  // Of line protocol, in nanoseconds.
  std::string encoding;
  std::vector<Field> types;  // Normal names.
  std::vector<std::string> missing;
  std::string period;         // A header as typed.
  std::int64_t interval = 0;  // In nanoseconds; 0 where it is not stated.

  [[nodiscard]] bool is_missing(std::string_view cell) const;
  [[nodiscard]] std::optional<Type> type_of(std::string_view name) const;
};

[[nodiscard]] Result<ImportOptions> check_options(const ImportRequest& request);

}  // namespace gridfold
