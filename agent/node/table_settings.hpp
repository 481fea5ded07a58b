// What a node does with its own rows of each table: the [table.NAME] headings of gridfold.toml.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace gridfold {

class TomlReader;

inline constexpr std::int64_t kMaxCopies = 5;  // Each costs the node's uplink the whole table once.

struct TableSettings {
  std::optional<std::uint32_t> keep_days;  // Older readings are deleted; without it, none is.
  bool deletes_when_full = false;          // when_full = "delete_oldest"
  std::uint32_t copies = 1;                // The node's own included.
  bool never_export = false;               // export = "never"

  bool operator==(const TableSettings&) const = default;
};

using TableSettingsMap = std::map<std::string, TableSettings, std::less<>>;  // By the table's name, in lower case.

// The key `copies` under a heading. Here and below, faults are left with the reader.
[[nodiscard]] std::uint32_t read_copies(const TomlReader& heading, std::uint32_t usual_copies);

// `tables` is the heading [table], and `usual_copies` what [all_tables] says.
[[nodiscard]] TableSettingsMap read_table_settings(const TomlReader& tables, std::uint32_t usual_copies,
                                                   bool has_quota);
[[nodiscard]] std::string table_settings_toml(const TableSettingsMap& tables, std::uint32_t usual_copies);

}  // namespace gridfold
