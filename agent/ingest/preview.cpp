#include "agent/ingest/preview.hpp"

#include <algorithm>

#include "agent/columns/calendar.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kPreviewRows = 3;

std::string previewed(const Column& column, std::size_t row) {
  if (column.is_null(row)) return "NULL";
  if (column.type == Type::text) return shown(column.text(row));
  return column.type == Type::real ? fmt::format("{}", column.reals[row])
                                   : fmt::format("{}", column.integers[row] != 0);
}

}  // namespace

void Preview::add(const Rows& rows) {
  if (rows.size() == 0) return;
  if (!first_) {
    std::vector<Field> values;
    for (const Column& column : std::span(rows.columns).subspan(Rows::kFirstValue)) values.push_back({"", column.type});
    first_.emplace(values).append(rows, 0, std::min(rows.size(), kPreviewRows));
    earliest_ = latest_ = rows.time(0);
  }
  const auto [earliest, latest] = std::ranges::minmax(rows.columns[Rows::kTime].integers);
  earliest_ = std::min(earliest_, earliest);
  latest_ = std::max(latest_, latest);
}

std::vector<std::string> Preview::describe(const TableSchema& schema) const {
  if (!first_ || schema.kind == TableKind::text) return {};
  const auto stamp = [zone = Zone::named(schema.zone).value_or(Zone())](std::int64_t time) {
    return timestamp_text(time, zone);
  };
  std::vector<std::string> lines{fmt::format("Times: {} to {}", stamp(earliest_), stamp(latest_)),
                                 "Columns: ts TIMESTAMP"};
  for (const std::vector<Field>& fields : {stored_key(schema), schema.values}) {
    for (const Field& field : fields) lines.back() += fmt::format(", {} {}", field.name, sql_name(field.type));
  }
  for (std::size_t row = 0; row < first_->size(); ++row) {
    std::string& line = lines.emplace_back(fmt::format("Line {}: {}", first_->origin(row), stamp(first_->time(row))));
    for (const std::string_view id : ids_of(first_->series(row))) line += ", " + shown(id);
    for (const Column& column : std::span(first_->columns).subspan(Rows::kFirstValue))
      line += ", " + previewed(column, row);
  }
  return lines;
}

}  // namespace gridfold
