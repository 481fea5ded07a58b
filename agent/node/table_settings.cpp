#include "agent/node/table_settings.hpp"

#include "agent/node/toml_reader.hpp"
#include "schema/letter_case.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kMaxKeepDays = 36'500;  // More is probably a count of seconds.

// Whether `key` has the value `other` and not its default.
bool chooses(const TomlReader& table, std::string_view key, std::string_view usual, std::string_view other) {
  const std::string value = table.text(key).value_or(std::string(usual));
  if (value != usual && value != other) table.refuse(key, fmt::format(R"(must be "{}" or "{}")", usual, other));
  return value == other;
}

TableSettings read_one_table(const TomlReader& table, std::uint32_t usual_copies, bool has_quota) {
  TableSettings settings;
  if (const auto days = table.integer("keep_days", 1, kMaxKeepDays)) {
    settings.keep_days = static_cast<std::uint32_t>(*days);
  }
  settings.deletes_when_full = chooses(table, "when_full", "refuse", "delete_oldest");
  if (settings.deletes_when_full && !has_quota) table.refuse("when_full", "needs a quota: set disk_mb under [limits]");
  settings.never_export = chooses(table, "export", "allowed", "never");
  settings.copies = read_copies(table, settings.never_export ? 1 : usual_copies);
  if (settings.never_export && settings.copies > 1) {
    table.refuse("copies", R"(would send rows that export = "never" keeps here; remove one of the two)");
  }
  return settings;
}

}  // namespace

std::uint32_t read_copies(const TomlReader& heading, std::uint32_t usual_copies) {
  return static_cast<std::uint32_t>(heading.integer("copies", 1, kMaxCopies).value_or(usual_copies));
}

TableSettingsMap read_table_settings(const TomlReader& tables, std::uint32_t usual_copies, bool has_quota) {
  TableSettingsMap all;
  for (const std::string& name : tables.keys()) {
    if (!tables.has_table(name)) {
      tables.refuse(name, "belongs under the heading of one table, such as [table.readings]");
    } else if (!all.emplace(lower_case(name), read_one_table(tables.table(name), usual_copies, has_quota)).second) {
      tables.refuse(name, "has two headings, since letter case does not tell tables apart; keep one");
    }
  }
  return all;
}

std::string table_settings_toml(const TableSettingsMap& tables, std::uint32_t usual_copies) {
  std::string text = usual_copies > 1 ? fmt::format("\n[all_tables]\ncopies = {}\n", usual_copies) : "";
  for (const auto& [name, settings] : tables) {
    text += fmt::format("\n[table.{}]\n", toml_quoted(name));
    if (settings.keep_days) text += fmt::format("keep_days = {}\n", *settings.keep_days);
    if (settings.deletes_when_full) text += "when_full = \"delete_oldest\"\n";
    if (settings.copies != usual_copies) text += fmt::format("copies = {}\n", settings.copies);
    if (settings.never_export) text += "export = \"never\"\n";
  }
  return text;
}

}  // namespace gridfold
