#include "agent/node/standing/period_rows.hpp"

#include <algorithm>

#include "agent/ingest/names.hpp"
#include "schema/text.hpp"

namespace gridfold::standing {

Result<TableSchema> results_table(const Job& job, std::span<const Field> fields) {
  const std::vector<std::string>& key = job.settings.key;
  TableSchema table{.name = job.settings.into, .kind = TableKind::results, .zone = job.settings.zone};
  std::vector<std::string> names;
  for (const Field& given : fields) {
    const Field field{normal_name(given.name), given.type};
    const bool is_taken = std::ranges::count(names, field.name) > 0 || field.name == kNodeColumn ||
                          (field.name == kJobColumn && key.empty()) ||
                          (field.name == kTimeColumn && field.type != Type::timestamp);
    if (is_taken || field.name.empty())
      return fail(Errc::bad_input, "a table of results cannot call this column {}; rename it with AS", given.name);
    names.push_back(field.name);
    const bool is_key = std::ranges::count(key, field.name) > 0;
    if (is_key && field.type != Type::text && field.type != Type::integer) {
      return fail(Errc::bad_input, "the key column {} is {}; cast it to VARCHAR", field.name, sql_name(field.type));
    }
    if (field.name != kTimeColumn) (is_key ? table.key : table.values).push_back(field);
  }
  for (const std::string& name : key) {
    if (std::ranges::count(names, name) == 0)
      return fail(Errc::bad_input, "the result has no column {}; {}", name, suggest(name, names, "columns"));
  }
  if (key.empty()) table.key.push_back({std::string(kJobColumn), Type::text});
  if (!decode_schema(encode_schema(table)))
    return fail(Errc::limit, "the result has too many columns, or too long a name for one; rename it with AS");
  return table;
}

Result<Batch> rows_of_period(const Job& job, PeriodNumber period, std::span<const Field> fields, const Batch& batch) {
  const auto is_time = [](const Field& field) {
    return field.type == Type::timestamp && normal_name(field.name) == kTimeColumn;
  };
  const auto time_field = std::ranges::find_if(fields, is_time);
  if (time_field == fields.end()) return batch;
  const Column& times = batch.columns[static_cast<std::size_t>(time_field - fields.begin())];
  const TimeWindow window = job.window_of(period);
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < batch.rows(); ++row) {
    if (!times.is_null(row) && window.first <= times.integers[row] && times.integers[row] < window.end) {
      kept.push_back(row);
    } else if (job.settings.overlap == 0) {
      return fail(Errc::bad_input,
                  "a row's ts is {}, outside its period; choose buckets that divide the period, or rename the column",
                  times.is_null(row) ? "NULL" : timestamp_text(times.integers[row], job.cadence.zone()));
    }
  }
  Batch rest;
  for (const Column& column : batch.columns)
    gather_column(rest.columns.emplace_back(Column{.type = column.type}), column, kept);
  return rest;
}

PeriodRows::PeriodRows(Store& store, const Job& job, PeriodNumber period, TableSchema table,
                       std::span<const Field> fields)
    : name_(job.settings.name), window_(job.window_of(period)), table_(std::move(table)), writer_(store) {
  for (std::size_t place = 0; place < fields.size(); ++place) places_[normal_name(fields[place].name)] = place;
}

Result<std::string> PeriodRows::series_of(const Batch& batch, std::size_t row) const {
  std::string series;
  for (const Field& field : table_.key) {
    std::string id = name_;
    if (const auto place = places_.find(field.name); place != places_.end()) {
      const Column& column = batch.columns[place->second];
      if (column.is_null(row))
        return fail(Errc::bad_input, "the key column {} is NULL in a row; use coalesce, or another --key", field.name);
      id = column.type == Type::text ? std::string(column.text(row)) : std::to_string(column.integers[row]);
    }
    if (id.size() > kMaxIdBytes || (field.type == Type::integer && !is_numeric_id(id))) {
      return fail(Errc::bad_input,
                  "the key column {} has a value that is negative or too long; make it a short VARCHAR", field.name);
    }
    append_id(series, id);
  }
  return series;
}

Result<> PeriodRows::add(const Batch& batch) {
  if (batch.rows() == 0) return {};
  Rows rows(table_.values);
  const auto time = places_.find(kTimeColumn);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    GRIDFOLD_ASSIGN(const std::string series, series_of(batch, row));
    append(rows.columns[Rows::kSeries], std::string_view(series));
    append(rows.columns[Rows::kTime],
           time == places_.end() ? window_.first : batch.columns[time->second].integers[row]);
    append(rows.columns[Rows::kOrigin], ++origin_);
  }
  for (std::size_t value = 0; value < table_.values.size(); ++value) {
    rows.columns[Rows::kFirstValue + value] = batch.columns[places_.at(table_.values[value].name)];
  }
  return writer_.add(rows);
}

WriteOptions PeriodRows::options() const {
  WriteOptions options;
  options.dropped_times = {window_.first, window_.end - 1};
  options.on_overlap = [](std::int64_t, RowOutcome) -> Result<> {
    return fail(Errc::bad_input,
                "two rows of the result have the same key and ts; name the columns that tell them apart with --key, "
                "and the time ts");
  };
  return options;
}

Result<> PeriodRows::commit() {
  GRIDFOLD_TRY(writer_.commit(table_, options()));
  return {};
}

Result<> PeriodRows::rehearse() {
  WriteOptions halting = options();
  halting.approve = [](const TableSchema&) -> Result<> { return fail(Errc::cancelled, "a rehearsal"); };
  const Result<WriteCounts> outcome = writer_.commit(table_, halting);
  return outcome || outcome.error().code == Errc::cancelled ? Result<>() : Failure(outcome.error());
}

}  // namespace gridfold::standing
