// The [source.NAME] tables of a node's settings.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

class SourceContext;
class TomlReader;

// Runs on a thread of its own until the context is stopped. After an error it is run again.
using SourceBody = std::function<Result<>(SourceContext&)>;

struct SourceSettings {
  std::string name;
  std::string kind;
  std::string table;  // Empty unless set.
  std::optional<Zone> zone;
  bool node_in_key = false;
  std::vector<std::string> tags;  // Normal names.
  Duration flush = std::chrono::seconds(10);
  SourceBody body;

  [[nodiscard]] const std::string& table_or_name() const { return table.empty() ? name : table; }
};

struct SourceList {
  std::vector<SourceSettings> all;
  std::string toml;  // What they were read from.
  bool operator==(const SourceList& other) const { return toml == other.toml; }
};

[[nodiscard]] SourceList read_sources(const TomlReader& top);

}  // namespace gridfold
