#include "tests/agent/sql/harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "agent/columns/calendar.hpp"
#include "agent/engine/columns.hpp"
#include "agent/engine/stage.hpp"
#include "agent/sql/planner.hpp"

namespace gridfold::test {
namespace {

void append_cell(Column& column, const std::string& cell) {
  if (cell.empty()) return append_null(column);
  if (column.type == Type::text) return append(column, cell);
  if (column.type == Type::real) return append(column, std::strtod(cell.c_str(), nullptr));
  if (column.type == Type::boolean) return append(column, std::int64_t{cell == "true"});
  if (column.type == Type::integer) return append(column, std::int64_t{std::stoll(cell)});
  const Stamp stamp = parse_iso_stamp(cell).value_or(Stamp());
  append(column, stamp.local - stamp.offset.value_or(0));
}

std::string cell_of(const Column& column, std::size_t row, const Zone& zone) {
  if (column.is_null(row)) return "NULL";
  if (column.type == Type::text) return std::string(column.text(row));
  if (column.type == Type::real) return fmt::format("{}", column.reals[row]);
  if (column.type == Type::boolean) return column.integers[row] != 0 ? "true" : "false";
  if (column.type == Type::integer) return std::to_string(column.integers[row]);
  std::string text;
  append_timestamp(text, column.integers[row], zone);
  return text;
}

BatchSink collect(std::vector<Row>& rows, const std::string& zone_name) {
  return [&rows, zone = must(Zone::named(zone_name))](const Batch& batch) -> Result<> {
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      Row& cells = rows.emplace_back();
      for (const Column& column : batch.columns) cells.push_back(cell_of(column, row, zone));
    }
    return {};
  };
}

Result<> execute(const Table& table, engine::QueryPlan query, const Options& options, const BatchSink& sink);

Result<std::unique_ptr<const Stage>> load(const Table& table, ByteView plan) {
  GRIDFOLD_ASSIGN(const Bytes whole, engine::attach_references(plan, table.references));
  return engine::load_stage(whole.empty() ? plan : whole);
}

// Either each split goes to any fold and folds drain at any time, or else each meter has a home, as in a fleet.
Result<> map_all(const Table& table, const Scan& scan, std::span<const std::unique_ptr<Fold>> folds, Random& random) {
  const auto below = [&](std::size_t count) { return static_cast<std::size_t>(random() % count); };
  const bool has_homes = below(2) == 0;
  const bool has_late_rows = below(3) == 0;
  std::vector<std::vector<std::uint32_t>> holdings(folds.size() + 1);  // The last has the late rows.
  for (std::uint32_t row = 0; row < table.rows.rows(); ++row) {
    const std::size_t home =
        has_homes ? static_cast<std::size_t>(table.rows.columns[1].text(row).back()) % folds.size() : 0;
    holdings[has_late_rows && below(500) == 0 ? folds.size() : home].push_back(row);
  }
  for (std::size_t home = 0; home < holdings.size(); ++home) {
    for (std::span<const std::uint32_t> rest = holdings[home]; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), 1 + below(below(3) == 0 ? 20 : table.rows.rows()));
      const std::size_t mapper = has_homes && home < folds.size() ? home : below(folds.size());
      GRIDFOLD_TRY(folds[mapper]->map(table.split(scan, std::exchange(rest, rest.subspan(count)).first(count))));
      if (has_homes || mapper == 0 || below(3) > 0) continue;
      GRIDFOLD_TRY(
          folds[mapper]->drain([&, to = below(mapper)](const Bytes& piece) { return folds[to]->merge(piece); }));
    }
  }
  return {};
}

// Gives the fold's amended plan, if it has one.
Result<> execute_once(const Table& table, const engine::QueryPlan& query, Bytes& plan, const Options& options,
                      const BatchSink& sink) {
  GRIDFOLD_ASSIGN(const auto stage, load(table, std::exchange(plan, {})));
  MemoryBudget budget(options.memory_bytes, std::filesystem::temp_directory_path());
  Random random(options.seed);
  std::vector<std::unique_ptr<Fold>> folds(static_cast<std::size_t>(1 + random() % 5));
  for (auto& fold : folds) fold = stage->make_fold(budget);
  if (!query.plan.reference) GRIDFOLD_TRY(map_all(table, stage->scan(), folds, random));
  for (; folds.size() > 1; folds.pop_back()) {
    Fold& to = *folds[static_cast<std::size_t>(random() % (folds.size() - 1))];
    GRIDFOLD_TRY(random() % 3 == 0 ? to.absorb(std::move(folds.back()))
                                   : folds.back()->drain([&](const Bytes& piece) { return to.merge(piece); }));
  }
  if (const Result<> confirmed = folds.front()->confirm(); !confirmed) {
    plan = folds.front()->amended_plan();
    return confirmed;
  }
  for (const engine::QueryPlan& side : query.right_sides) {
    GRIDFOLD_TRY(folds.front()->take_input([&](const BatchSink& to) { return execute(table, side, options, to); }));
  }
  return folds.front()->finish(sink);
}

Result<> execute(const Table& table, engine::QueryPlan query, const Options& options, const BatchSink& sink) {
  for (Bytes plan;;) {
    if (plan.empty()) plan = engine::encode_plan(query.plan);
    Result<> done = execute_once(table, query, plan, options, sink);
    if (done || done.error().code != Errc::bad_input) return done;
    if (plan.empty() && !std::exchange(query.plan.nested, false) &&
        !std::exchange(query.plan.whole_series, std::nullopt))
      return done;
  }
}

}  // namespace

Table::Table(std::vector<Field> values)
    : schema{.name = "t", .key = {{"meter", Type::text}}, .values = std::move(values)} {
  for (const Field& field : schema.fields()) rows.columns.push_back({.type = field.type});
}

void Table::add(const Row& row) {
  for (std::size_t i = 0; i < row.size(); ++i) append_cell(rows.columns.at(i), row[i]);
}

Split Table::split(const Scan& scan, std::size_t first, std::size_t count) const {
  std::vector<std::uint32_t> picked(count);
  std::iota(picked.begin(), picked.end(), first);
  return split(scan, picked);
}

void Table::add_reference(const std::string& name, const std::vector<Field>& fields, const std::vector<Row>& cells) {
  std::vector<std::string> names;
  Batch batch;
  for (const Field& field : fields) {
    Column& column = batch.columns.emplace_back(Column{.type = field.type});
    for (const Row& row : cells) append_cell(column, row.at(names.size()));
    names.push_back(field.name);
  }
  references[name] = make_reference(name, "UTC", names, std::move(batch));
}

Split Table::split(const Scan& scan, std::span<const std::uint32_t> picked) const {
  const Batch part = engine::take_rows(rows, rows.columns.size(), picked);
  const std::vector<Field> fields = schema.fields();
  Split split{.rows = static_cast<std::uint32_t>(picked.size())};
  for (const Field& field : scan.columns) {
    const Column& column = part.columns.at(static_cast<std::size_t>(std::ranges::find(fields, field) - fields.begin()));
    const bool absent = !column.valid.empty() && std::ranges::count(column.valid, 1) == 0;
    split.columns.push_back(absent ? Bytes() : encode_column(column));
  }
  return split;
}

Table series_of(Type type, const std::vector<std::string>& values) {
  Table table({{"x", type}});
  std::int64_t stamp = kNow - kNanosPerDay;
  for (const std::string& value : values) {
    std::string time;
    append_timestamp(time, std::exchange(stamp, stamp + 60 * kNanosPerSecond), Zone());
    table.add({time, "m1", value, "n1"});
  }
  return table;
}

Result<engine::QueryPlan> plan(const Table& table, const std::string& query, const Options& options) {
  const auto ask = [&](const engine::QueryPlan& subquery, const BatchSink& rows) {
    return execute(table, subquery, options, rows);
  };
  GRIDFOLD_ASSIGN(auto planned,
                  sql::plan_query(query, {{&table.schema, 1}, options.zone, kNow, ask, table.references}));
  return std::move(planned.query);
}

Result<std::unique_ptr<const Stage>> prepare(const Table& table, const std::string& query, const std::string& zone) {
  GRIDFOLD_ASSIGN(const auto planned, plan(table, query, {zone}));
  return load(table, engine::encode_plan(planned.plan));
}

Result<std::vector<Row>> rows_of(Fold& fold, const std::string& zone) {
  std::vector<Row> rows;
  GRIDFOLD_TRY(fold.finish(collect(rows, zone)));
  return rows;
}

Result<std::vector<Row>> run(const Table& table, const std::string& query, const Options& options) {
  GRIDFOLD_ASSIGN(const auto planned, plan(table, query, options));
  std::vector<Row> rows;
  GRIDFOLD_TRY(execute(table, planned, options, collect(rows, options.zone)));
  return rows;
}

std::string answer(const Table& table, const std::string& query, const Options& options) {
  const auto rows = run(table, query, options);
  if (!rows) return rows.error().message;
  std::string text;
  for (const Row& row : *rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += (i > 0 ? "," : text.empty() ? "" : "; ") + row[i];
  }
  return text;
}

std::vector<std::string> split_text(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : parts.back().push_back(c);
  return parts;
}

}  // namespace gridfold::test
