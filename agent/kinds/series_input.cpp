#include "agent/kinds/series_input.hpp"

#include <algorithm>

#include "agent/columns/calendar.hpp"
#include "agent/engine/sort.hpp"
#include "agent/kinds/row_stage.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

bool holds_numbers(const Field& field) { return field.type == Type::real || field.type == Type::integer; }

Result<std::vector<Field>> chosen_columns(const TableSchema& table, std::span<const std::string> wanted) {
  std::vector<Field> numeric;
  std::ranges::copy_if(table.values, std::back_inserter(numeric), holds_numbers);
  if (numeric.empty()) return fail(Errc::unknown_name, "table {} has no column of numbers", table.name);
  if (wanted.empty()) return numeric;
  std::vector<Field> chosen;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(numeric, lower_case(name), &Field::name);
    if (found == numeric.end()) {
      std::vector<std::string> names(numeric.size());
      std::ranges::transform(numeric, names.begin(), &Field::name);
      return fail(Errc::unknown_name, "table {} has no column of numbers named {}; {}", table.name, name,
                  suggest(lower_case(name), names, "columns of numbers"));
    }
    if (std::ranges::count(chosen, *found) == 0) chosen.push_back(*found);
  }
  return chosen;
}

// Equal codes mean equal text, and are by far the usual case.
void add_changes(const Column& key, std::vector<std::size_t>& ends) {
  const bool plain = key.valid.empty() && key.type != Type::real;
  for (std::size_t row = 1, rows = key.size(); row < rows; ++row) {
    if (plain &&
        (key.type == Type::text ? key.codes[row] == key.codes[row - 1] : key.integers[row] == key.integers[row - 1]))
      continue;
    if (engine::compare_cells(key, row - 1, key, row) != 0) ends.push_back(row);
  }
}

}  // namespace

Result<TableSchema> numeric_source(const PlanRequest& request, std::string_view kind) {
  if (request.arguments.size() != 1) return fail(Errc::usage, "{0} takes one table: gridfold run {0} TABLE", kind);
  GRIDFOLD_ASSIGN(const TableSchema* table, find_table(request, request.arguments[0]));
  if (table->kind == TableKind::text) {
    return fail(Errc::bad_input, "table {} holds text; {} needs readings", table->name, kind);
  }
  TableSchema source = *table;
  GRIDFOLD_ASSIGN(source.values, chosen_columns(*table, request.options.all("column")));
  if (!request.zone.empty()) source.zone = request.zone;
  GRIDFOLD_TRY(Zone::named(source.zone));
  return source;
}

Result<TableSchema> decode_numeric_source(ByteView bytes) {
  GRIDFOLD_ASSIGN(TableSchema source, decode_schema(bytes));
  if (source.values.empty() || !std::ranges::all_of(source.values, holds_numbers)) {
    return fail(Errc::corrupt, "a job's plan names no column of numbers");
  }
  return source;
}

Scan series_scan(const TableSchema& source) {
  Scan scan{.table = source.name, .columns = source.key};
  scan.columns.push_back({std::string(kTimeColumn), Type::timestamp});
  scan.columns.insert(scan.columns.end(), source.values.begin(), source.values.end());
  return scan;
}

Result<Batch> decode_split(const Split& split, std::span<const Field> columns) {
  if (split.columns.size() != columns.size() || split.rows > kMaxSplitRows) return misfit_rows();
  Batch rows;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column& column = rows.columns.emplace_back(Column{.type = columns[i].type});
    if (split.columns[i].empty()) {
      append_null(column, split.rows);
      continue;
    }
    GRIDFOLD_ASSIGN(column, decode_column(split.columns[i]));
    if (column.type != columns[i].type || column.size() != split.rows) return misfit_rows();
  }
  return rows;
}

std::vector<std::size_t> series_ends(const Batch& rows, std::size_t key_columns) {
  std::vector<std::size_t> ends;
  for (const Column& key : std::span(rows.columns).first(key_columns)) add_changes(key, ends);
  const std::vector<std::int64_t>& times = rows.columns[key_columns].integers;
  for (std::size_t row = 1; row <= times.size(); ++row) {
    if (row == times.size() || times[row] <= times[row - 1]) ends.push_back(row);
  }
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  return ends;
}

}  // namespace gridfold
