#include "agent/ingest/point_batch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/utf8.hpp"
#include "agent/store/collector.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kCellBytes = 12;        // The most that a cell takes in memory, apart from its text.
constexpr std::size_t kNumberTextBytes = 24;  // And that a number takes in a column of text.
constexpr std::size_t kMaxTags = 32;          // Several times what names any device.

// Leaves room for the reading that fills it, and for the ids that new tags add to its rows.
constexpr std::size_t kBatchBytes = 320U << 10;
static_assert(kBatchBytes + kMaxPointBytes + kMaxTags * (kBatchBytes / (4 * kCellBytes)) +
                  kMaxColumns * (sizeof(Column) + kCellBytes) <
              kMaxDeliveryBytes);

std::optional<std::size_t> index_of(std::span<const Field> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - fields.begin()));
}

Result<> check_new_column(const TableSchema& schema, std::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes || name == kTimeColumn || name == kNodeColumn)
    return fail(Errc::bad_input, "{} cannot name a column; rename it at the sender", shown(name));
  if (schema.key.size() + schema.values.size() + 2 < kMaxColumns) return {};
  return fail(Errc::limit, "table {} would have more than {} columns", schema.name, kMaxColumns);
}

// A device that starts in a fault must not make its measurement a column of text for good.
bool stands_for_no_number(std::string_view name, const Datum& datum) {
  return datum.type == Type::text && meaning_of(name) == Meaning::unknown && !datum.text.empty() &&
         (is_missing_mark(datum.text) || is_among(lower_case(datum.text), "err error unknown unavailable"));
}

std::string written_out(const Datum& datum) {
  return datum.type == Type::real && datum.text.empty() ? fmt::format("{}", datum.number) : datum.text;
}

// A column of text takes anything as it was written, and one of numbers takes a number in quotes.
bool append_datum(Column& column, const Datum& datum) {
  if (column.type == Type::text) {
    if (!is_utf8(datum.text)) return false;
    append(column, written_out(datum));
  } else if (column.type == Type::boolean && datum.type == Type::boolean) {
    append(column, std::int64_t{datum.number != 0 ? 1 : 0});
  } else if (column.type == Type::real && datum.type == Type::real) {
    std::isfinite(datum.number) ? append(column, datum.number) : append_null(column);
  } else if (const auto number = parse_machine_number(datum.text); number && column.type == Type::real) {
    append(column, *number);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Result<> PointBatch::add(const Datapoint& point, std::int64_t time) {
  const std::span<const Datum> data = point.data();
  std::size_t text_bytes = 0;
  for (const Datum& datum : data) text_bytes += datum.text.empty() ? kNumberTextBytes : datum.text.size();
  if (text_bytes > kMaxPointBytes)
    return fail(Errc::limit, "the reading has more than {} KiB of text", kMaxPointBytes >> 10);
  GRIDFOLD_ASSIGN(Table * table, table_for(point.table));
  GRIDFOLD_TRY(place(*table, data));
  GRIDFOLD_TRY(read_series(*table, data));
  GRIDFOLD_TRY(series_limit_.admit(table->schema.name, series_));

  const auto places = std::span(table->places).first(data.size());
  const auto new_columns = std::ranges::count_if(places, [](const Place& place) { return !place.id && !place.value; });
  const std::size_t backfill = static_cast<std::size_t>(new_columns) * kCellBytes * table->rows.size();
  if (bytes_ + backfill > kBatchBytes) {
    send();
  } else {
    bytes_ += backfill;
  }

  Result<> outcome;
  bool has_value = false;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (places[i].id) continue;
    Result<> added = add_value(*table, places[i], data[i]);
    has_value = has_value || added;
    if (!added && outcome) outcome = std::move(added);
  }
  if (!has_value) return outcome ? fail(Errc::bad_input, "the reading has no value") : outcome;

  Rows& rows = table->rows;
  append(rows.columns[Rows::kSeries], series_);
  rows.columns[Rows::kTime].integers.push_back(time);
  rows.columns[Rows::kOrigin].integers.push_back(static_cast<std::int64_t>(rows.size()));
  for (Column& column : rows.columns) {
    if (column.size() < rows.size()) append_null(column);
  }
  bytes_ += kCellBytes * rows.columns.size() + text_bytes + ids_.size();
  return outcome;
}

void PointBatch::send() {
  for (auto& [name, table] : tables_) {
    if (table.rows.size() == 0) continue;
    TableSchema schema = table.schema;
    if (table.key_is_open && (schema.key.empty() || new_tables_.node_in_key)) table.node_at = schema.key.size();
    table.key_is_open = false;
    if (table.node_at)
      schema.key.insert(schema.key.begin() + static_cast<std::ptrdiff_t>(*table.node_at),
                        {std::string(kNodeColumn), Type::text});
    send_(schema, std::exchange(table.rows, Rows(schema.values)));
  }
  bytes_ = 0;
}

void PointBatch::forget_tables() {
  tables_.clear();
  last_table_ = nullptr;
}

Result<PointBatch::Table*> PointBatch::table_for(const std::string& written) {
  if (last_table_ != nullptr && written == last_written_) return last_table_;
  const std::string name = normal_name(written);
  if (!tables_.contains(name)) {
    if (name.empty() || name.size() > kMaxNameBytes)
      return fail(Errc::bad_input, "{} cannot name a table", shown(written));
    if (tables_.size() == kMaxLiveTables)
      return fail(Errc::limit, "a source may write to at most {} tables", kMaxLiveTables);
    GRIDFOLD_ASSIGN(const std::optional<TableSchema> known, find_(name));
    if (known && known->kind == TableKind::text)
      return fail(Errc::conflict, "table {} holds lines of text; use another", name);
    if (known && is_of_standing_job(known->kind))
      return fail(Errc::conflict, "table {} holds a standing job's results; use another", name);
    const TableSchema fresh{.name = name,
                            .zone = std::string(new_tables_.zone.value_or(Zone()).name()),
                            .zone_unstated = !new_tables_.zone};
    Table table{.schema = known.value_or(fresh), .key_is_open = !known, .rows = Rows()};
    table.node_at = index_of(table.schema.key, kNodeColumn);
    table.schema.key = stored_key(table.schema);
    table.rows = Rows(table.schema.values);
    for (const std::string& tag : new_tables_.tags) {
      if (!known && !index_of(table.schema.key, tag)) GRIDFOLD_TRY(widen_key(table, tag));
    }
    tables_.emplace(name, std::move(table));
  }
  last_written_ = written;
  return last_table_ = &tables_.at(name);
}

Result<> PointBatch::place(Table& table, std::span<const Datum> data) {
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (i == table.places.size()) table.places.emplace_back();
    Place& place = table.places[i];
    if ((place.id || place.value) && place.written == data[i].name) continue;
    std::string name = normal_name(data[i].name);
    if (name == kNodeColumn) name += data[i].is_tag ? "_tag" : "_field";
    place = {data[i].name, name, index_of(table.schema.key, name), index_of(table.schema.values, name)};
    if (place.id || place.value || !data[i].is_tag) continue;
    GRIDFOLD_TRY(widen_key(table, name));
    for (Place& moved : table.places) moved.id = index_of(table.schema.key, moved.name);
  }
  return {};
}

// The key is in the order of its names, so that every node arrives at the same.
Result<> PointBatch::widen_key(Table& table, const std::string& name) {
  std::vector<Field>& key = table.schema.key;
  GRIDFOLD_TRY(check_new_column(table.schema, name));
  if (!table.key_is_open) {
    std::vector<std::string> names;
    for (const Field& field : key) names.push_back(field.name);
    return fail(Errc::conflict,
                "the tag {} is not in the key of table {} ({}); send it as a field, or to a new table with every tag "
                "in the source's tags",
                name, table.schema.name, names.empty() ? std::string(kNodeColumn) : format_list(names));
  }
  if (key.size() == kMaxTags)
    return fail(Errc::limit, "table {} would have more than {} tags", table.schema.name, kMaxTags);
  const auto at = std::ranges::lower_bound(key, name, {}, &Field::name) - key.begin();
  key.insert(key.begin() + at, {name, table.rows.size() == 0 ? Type::integer : Type::text});
  Texts& dictionary = table.rows.columns[Rows::kSeries].dictionary;
  const Texts before = std::exchange(dictionary, {});
  for (std::size_t entry = 0; entry < before.size(); ++entry) {
    std::vector<std::string_view> ids = ids_of(before[entry]);
    ids.insert(ids.begin() + at, "");
    std::string series;
    for (const std::string_view id : ids) append_id(series, id);
    dictionary.push_back(series);
  }
  return {};
}

// A tag that a reading lacks is the empty id, as in InfluxDB.
Result<> PointBatch::read_series(Table& table, std::span<const Datum> data) {
  ids_.assign(table.schema.key.size(), {});
  for (std::size_t i = 0; i < data.size(); ++i) {
    const std::optional<std::size_t> id = table.places[i].id;
    if (!id) continue;
    if (data[i].text.size() > kMaxIdBytes || !is_utf8(data[i].text) || !ids_[*id].empty())
      return fail(Errc::bad_input, "{} needs one id of up to {} bytes of UTF-8, not {}", table.places[i].name,
                  kMaxIdBytes, shown(data[i].text));
    ids_[*id] = data[i].text;
  }
  series_.clear();
  for (std::size_t id = 0; id < ids_.size(); ++id) {
    append_id(series_, ids_[id]);
    Type& type = table.schema.key[id].type;
    if (type != Type::text && !is_numeric_id(ids_[id])) type = Type::text;
  }
  return {};
}

Result<> PointBatch::add_value(Table& table, Place& place, const Datum& datum) {
  Rows& rows = table.rows;
  if (!place.value) place.value = index_of(table.schema.values, place.name);
  if (!place.value) {
    GRIDFOLD_TRY(check_new_column(table.schema, place.name));
    if (stands_for_no_number(place.name, datum))
      return fail(Errc::bad_input, "{} is no value to make column {} of", shown(datum.text), place.name);
    place.value = table.schema.values.size();
    table.schema.values.push_back({place.name, datum.type});
    rows.columns.push_back({.type = datum.type});
    if (rows.size() > 0) append_null(rows.columns.back(), rows.size());
  }
  Column& column = rows.columns[Rows::kFirstValue + *place.value];
  if (column.size() > rows.size()) return fail(Errc::bad_input, "{} comes twice", place.name);
  if (append_datum(column, datum)) return {};
  return fail(Errc::conflict, "{} does not fit column {} of table {}, which is {}", shown(written_out(datum)),
              place.name, table.schema.name, column.type == Type::text ? "text in UTF-8" : sql_name(column.type));
}

}  // namespace gridfold
