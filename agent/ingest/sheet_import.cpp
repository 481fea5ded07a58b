#include "agent/ingest/sheet_import.hpp"

#include <algorithm>
#include <limits>

#include "agent/ingest/local_clock.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/sheet_plan.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

using Cells = std::span<const std::string_view>;

// Nearly everywhere, clocks go back in the small hours of a Sunday.
bool is_when_clocks_go_back(std::int64_t local) {
  constexpr std::int64_t kWeek = 7 * kNanosPerDay;
  const std::int64_t since_sunday = ((local % kWeek) + kWeek + 4 * kNanosPerDay) % kWeek;  // 1970 began on a Thursday.
  return since_sunday >= kNanosPerDay / 24 && since_sunday < 4 * kNanosPerDay / 24;
}

class RowReader {
 public:
  RowReader(const ImportJob& job, const Sheet& sheet, const SheetSurvey& survey, SheetPlan plan, LocalClock clock)
      : job_(job),
        sheet_(sheet),
        date_order_(survey.date_order),
        mark_(survey.decimal_mark),
        step_(survey.usual_step % kNanosPerDay),
        plan_(std::move(plan)),
        clock_(std::move(clock)),
        loader_(job, plan_.schema.values) {}

  Result<> read(std::int64_t line, Cells cells) {
    line_ = line;
    if (date_text_.empty() || cells[sheet_.time_column] != date_text_)
      GRIDFOLD_TRY(read_date(cells[sheet_.time_column]));
    CellStamp stamp = date_;
    if (sheet_.clock_column) GRIDFOLD_TRY(add_clock(cells[*sheet_.clock_column], stamp));
    GRIDFOLD_TRY(read_series(cells));
    earliest_ = std::min(earliest_, stamp.stamp.local);
    latest_ = std::max(latest_, stamp.stamp.local);
    const Result<std::int64_t> time = clock_.to_utc(stamp, series_);
    if (!time) {
      const std::string clock = sheet_.clock_column ? " " + std::string(cells[*sheet_.clock_column]) : "";
      return fail(time.error().code, "line {}: {} {}", line, shown(date_text_ + clock), time.error().message);
    }
    GRIDFOLD_TRY(read_values(cells));
    return loader_.end_row(*time, line);
  }

  Result<ImportSummary> commit(std::vector<std::string> notes) {
    notes.insert(notes.end(), plan_.notes.begin(), plan_.notes.end());
    clock_.conclude(plan_.schema, notes);
    if (!job_.local && !job_.options.end_stamps && seem_to_mark_ends()) {
      notes.emplace_back(
          "The stamps may mark the ends of intervals; if so, --stamps end counts each in the right day.");
    }
    GRIDFOLD_ASSIGN(ImportSummary summary,
                    loader_.commit(plan_.schema, {.refuse = [this](const Clash& clash) { return refuse(clash); }}));
    summary.notes.insert(summary.notes.begin(), notes.begin(), notes.end());
    return summary;
  }

 private:
  [[nodiscard]] bool is_null(std::string_view cell) const {
    return sheet_.is_typed() ? cell.data() == nullptr : cell.empty();
  }

  // So says their header, or they run from just after one midnight up to another.
  [[nodiscard]] bool seem_to_mark_ends() const {
    const auto is_midnight = [](std::int64_t local) { return local % kNanosPerDay == 0; };
    return names_an_end(sheet_.names[sheet_.clock_column.value_or(sheet_.time_column)]) ||
           (!is_midnight(earliest_) && is_midnight(earliest_ - step_) && is_midnight(latest_));
  }

  Result<> read_date(std::string_view cell) {
    const std::optional<CellStamp> date =
        sheet_.numeric_time ? parse_numeric_stamp(cell) : parse_stamp(cell, date_order_);
    if (!date) return refuse_date(cell);
    date_ = *date;
    date_text_ = cell;
    return {};
  }

  [[nodiscard]] Failure refuse_date(std::string_view cell) const {
    if (!sheet_.numeric_time && parse_any_stamp(cell)) {
      if (date_order_ == DateOrder::unknown)
        return fail_at(line_, "{} is not written like the dates before it; say --date-order dmy or --date-order mdy",
                       shown(cell));
      return fail_at(line_,
                     "{} is not a date with the {} first, as the others were read; correct it, or check --date-order",
                     shown(cell), date_order_ == DateOrder::day_first ? "day" : "month");
    }
    return fail_at(line_,
                   "{} in column {} is not a time from {} to {} like 2024-01-31 18:30:00; correct the row or remove it",
                   shown(cell), shown(sheet_.header[sheet_.time_column]), kFirstYear, kLastYear);
  }

  Result<> add_clock(std::string_view cell, CellStamp& stamp) const {
    const std::optional<Stamp> clock = parse_clock(cell);
    if (!clock)
      return fail_at(line_, "{} in column {} is not a time of day like 18:30; correct the row or remove it",
                     shown(cell), shown(sheet_.header[*sheet_.clock_column]));
    if (stamp.stamp.local % kNanosPerDay != 0)
      return fail_at(line_, "{} has a time of day, and so has {}; remove one", shown(date_text_), shown(cell));
    stamp = {{stamp.stamp.local + clock->local, clock->offset ? clock->offset : stamp.stamp.offset}, true};
    return {};
  }

  Result<> read_series(Cells cells) {
    const auto id_in = [this, cells](const SheetPlan::Id& id) {
      if (!id.column) return std::string_view(id.tag);
      return sheet_.is_typed() ? cells[*id.column] : without_zero_fraction(cells[*id.column]);
    };
    series_.clear();
    for (const SheetPlan::Id& id : plan_.ids) {
      const std::string_view text = id_in(id);
      if ((is_null(text) && !sheet_.key) || text.size() > kMaxIdBytes) {
        return fail_at(
            line_,
            "the key column {} needs a value of 1 to {} bytes, not {}; fill it in, or choose other columns with --key",
            plan_.schema.key[id.key_index].name, kMaxIdBytes, shown(text));
      }
      append_id(series_, text);
    }
    if (!loader_.set_series(series_)) return {};
    for (const SheetPlan::Id& id : plan_.ids) GRIDFOLD_TRY(check_id(plan_.schema.key[id.key_index], id_in(id)));
    return {};
  }

  Result<> check_id(Field& key, std::string_view id) {
    if (!is_utf8(id)) return fail_at(line_, "{} {}", shown(id), kSaveAsUtf8);
    if (key.type == Type::text || is_numeric_id(id)) return {};
    key.type = Type::text;
    if (job_.known)
      plan_.notes.push_back(fmt::format("The key column {} is text from now on, since line {} has the id {}.", key.name,
                                        line_, shown(id)));
    return {};
  }

  Result<> read_values(Cells cells) {
    const std::span<Column> columns = loader_.values();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const SheetPlan::Value& source = plan_.values[i];
      double number = 0;
      if (columns[i].type == Type::real && source.unit.empty() &&
          (parse_short_number(cells[source.column], mark_, number) ||
           parse_plain_number(cells[source.column], mark_, number))) {
        append(columns[i], number);
      } else {
        GRIDFOLD_TRY(read_value(cells[source.column], source, columns[i]));
      }
    }
    for (const std::size_t column : plan_.empty_columns) {
      if (is_missing_mark(cells[column])) continue;
      return fail_at(line_, "{} is in column {}, which has no header; give it one, in the file or with --rename =NAME",
                     shown(cells[column]), column + 1);
    }
    return {};
  }

  Result<> read_value(std::string_view cell, const SheetPlan::Value& source, Column& column) const {
    if (column.type == Type::text ? is_null(cell) : is_missing_mark(cell)) {
      append_null(column, 1);
    } else if (column.type == Type::text) {
      if (!is_utf8(cell)) return fail_at(line_, "{} {}", shown(cell), kSaveAsUtf8);
      append(column, cell);
    } else if (const std::optional<bool> truth = parse_boolean(cell); truth && column.type == Type::boolean) {
      append(column, std::int64_t{*truth ? 1 : 0});
    } else if (const std::optional<double> number = number_in(cell, source.unit, mark_);
               number && column.type == Type::real) {
      append(column, *number);
    } else {
      return refuse_value(cell, source, column.type);
    }
    return {};
  }

  static std::optional<double> number_in(std::string_view cell, std::string_view unit, DecimalMark mark) {
    if (unit.empty()) return parse_number(cell, mark);
    const Quantity quantity = split_unit(cell);
    return quantity.unit == unit ? parse_number(quantity.number, mark) : std::nullopt;
  }

  [[nodiscard]] Failure refuse_value(std::string_view cell, const SheetPlan::Value& source, Type type) const {
    const bool point = mark_ == DecimalMark::point;
    std::string fault = "is not a number; correct it or leave the cell empty";
    if (type != Type::real) {
      fault = "is not true or false; correct it or leave the cell empty";
    } else if (number_in(cell, source.unit, point ? DecimalMark::comma : DecimalMark::point)) {
      fault = fmt::format("is not a number with a decimal {}, as the others were read; correct it, or check --decimal",
                          point ? "point" : "comma");
    } else if (!source.unit.empty()) {
      fault = fmt::format("is not a number with {} like the others; correct it or leave the cell empty",
                          shown(source.unit));
    } else if (is_all_digits(cell.substr(1))) {
      if (cell.size() > 15)
        fault = "has more digits than a DOUBLE holds; round it, or if it is an id, name the column in --key";
    }
    return fail_at(line_, "{} in column {} {}", shown(cell), sheet_.names[source.column], fault);
  }

  [[nodiscard]] Failure refuse(const Clash& clash) const {
    std::string reading;
    for (std::size_t i = 0; i < clash.ids.size(); ++i) {
      reading += fmt::format("{} {} {} ", i == 0 ? "for" : "and", plan_.schema.key[plan_.ids[i].key_index].name,
                             shown(clash.ids[i]));
    }
    reading += "at ";
    append_timestamp(reading, clash.time, clock_.zone());
    const bool stored = clash.earlier.origin == Rows::kStored;
    const char* cause =
        "if this corrects it, say --on-conflict replace; if it is another meter, import into a table whose key tells "
        "them apart (--key or --tag)";
    if (!stored && clock_.read_as_fixed_offset() && is_when_clocks_go_back(clash.time)) {
      cause =
          "clocks probably went back then: name the local zone with --tz, and if the stamps mark the ends of "
          "intervals, say --stamps end too";
    } else if (!stored) {
      cause =
          "if these are two meters, name the columns that tell them apart with --key; if the later line is a "
          "correction, say --on-conflict replace";
    } else if (clash.ids.empty()) {
      cause =
          "if this is another meter, import each file into a new table with --tag meter=NAME; if it is a correction, "
          "say --on-conflict replace";
    }
    return fail(Errc::conflict, "line {}: {} is {} {}, but {} has {}; {}", clash.later.origin, clash.column,
                shown(clash.later.value), reading, stored ? "the table" : fmt::format("line {}", clash.earlier.origin),
                shown(clash.earlier.value), cause);
  }

  const ImportJob& job_;
  const Sheet& sheet_;
  const DateOrder date_order_;
  const DecimalMark mark_;
  const std::int64_t step_;
  SheetPlan plan_;
  LocalClock clock_;
  Loader loader_;
  std::int64_t line_ = 0;
  std::string series_;
  std::string date_text_;  // Many rows in a row have the same.
  CellStamp date_;
  std::int64_t earliest_ = std::numeric_limits<std::int64_t>::max();  // As written.
  std::int64_t latest_ = std::numeric_limits<std::int64_t>::min();
};

}  // namespace

Result<ImportSummary> import_sheet(const ImportJob& job, const Sheet& sheet, Input& input) {
  if (sheet.header.empty()) return ImportSummary{.notes = {"The file has no rows."}};
  GRIDFOLD_ASSIGN(SheetSurvey survey,
                  survey_sheet(input, sheet, job.options, job.known ? job.known->values : std::vector<Field>()));
  GRIDFOLD_ASSIGN(SheetPlan plan, plan_sheet(job, sheet, survey));
  GRIDFOLD_ASSIGN(LocalClock clock, LocalClock::for_import(job, survey));
  survey.columns.clear();

  RowReader reader(job, sheet, survey, std::move(plan), std::move(clock));
  const std::unique_ptr<SheetRows> rows = sheet.open(input);
  input.stop_recording();
  while (true) {
    GRIDFOLD_ASSIGN(const bool more, rows->next());
    if (!more) break;
    GRIDFOLD_TRY(reader.read(rows->line(), rows->cells()));
  }
  std::vector<std::string> notes = sheet.notes;
  notes.insert(notes.end(), survey.notes.begin(), survey.notes.end());
  return reader.commit(std::move(notes));
}

}  // namespace gridfold
