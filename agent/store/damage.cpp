#include "agent/store/damage.hpp"

#include "agent/columns/calendar.hpp"
#include "agent/store/rows.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// The entry may be damaged too, so its series need not be well formed.
std::string series_words(std::string_view series) {
  std::string words;
  for (const std::string_view id : ids_of(series)) words.append(words.empty() ? "" : "/").append(id);
  return words;
}

std::string which_series(const Extent& extent) {
  if (extent.first_series.empty()) return "";  // The table has one series, or the split may have any.
  if (extent.first_series == extent.last_series) return " of " + series_words(extent.first_series);
  return fmt::format(" of {} to {}", series_words(extent.first_series), series_words(extent.last_series));
}

std::string time_words(const TableSchema& table, std::int64_t time) {
  return table.kind == TableKind::text ? fmt::format("line {}", time) : timestamp_text(time);
}

}  // namespace

Damage describe_damage(std::string_view node, const TableSchema& table, const SplitEntry& split) {
  const Extent& extent = split.extent;
  return {table.name, split.name, split.rows, extent,
          fmt::format("table {} on node {} has a damaged split: {} row{}{}, from {} to {}", table.name, node,
                      format_count(split.rows), split.rows == 1 ? "" : "s", which_series(extent),
                      time_words(table, extent.first_time), time_words(table, extent.last_time))};
}

}  // namespace gridfold
