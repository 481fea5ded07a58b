#include "agent/ingest/sheet_import.hpp"

#include <algorithm>
#include <limits>

#include "agent/ingest/cell_values.hpp"
#include "agent/ingest/local_clock.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/sheet_plan.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

// Such as 1.20001E+12, which a spreadsheet makes of many different long ids.
bool is_rounded_id(std::string_view id) {
  return id.find("E+") != id.npos && (parse_number(id, DecimalMark::point) || parse_number(id, DecimalMark::comma));
}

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
        step_(survey.usual_step % kNanosPerDay),
        plan_(std::move(plan)),
        clock_(std::move(clock)),
        header_says_utc_(clock_.zone().name() != "UTC" &&
                         names_utc(normal_name(sheet.header[sheet.clock_column.value_or(sheet.time_column)]))),
        values_(sheet, plan_, job.options, survey.decimal_mark),
        loader_(job, plan_.schema.values),
        series_limit_(std::in_place, job.context.most_series),
        ids_(plan_.ids.size()) {}

  Result<> read(const SheetRows& row) {
    line_ = row.line();
    const std::string_view date = row.cells()[sheet_.time_column];
    if (date_text_.empty() || date != date_text_) GRIDFOLD_TRY(read_date(date));
    GRIDFOLD_TRY(read_series(row));
    GRIDFOLD_ASSIGN(const std::int64_t time,
                    sheet_.clock_column ? time_at(row.cells()[*sheet_.clock_column]) : place(date_, ""));
    GRIDFOLD_TRY(values_.append_row(row, loader_.values()));
    return loader_.end_row(time, line_);
  }

  Result<ImportSummary> commit(std::vector<std::string> notes) {
    notes.insert(notes.end(), plan_.notes.begin(), plan_.notes.end());
    series_limit_.reset();  // The merge needs its memory.
    GRIDFOLD_TRY(clock_.check_beginning(earliest_));
    clock_.conclude(plan_.schema, notes);
    GRIDFOLD_TRY(check_no_zone_is_ignored());
    if (header_says_utc_) notes.emplace_back("Read times as UTC, as their header says.");
    if (!job_.local && !job_.options.end_stamps && sheet_.clock != Sheet::Clock::period && seem_to_mark_ends()) {
      notes.emplace_back(
          "The stamps may mark the ends of intervals; if so, --stamps end counts each in the right day.");
    }
    GRIDFOLD_ASSIGN(ImportSummary summary,
                    loader_.commit(plan_.schema, {.refuse = [this](const Clash& clash) { return refuse(clash); }}));
    summary.notes.insert(summary.notes.begin(), notes.begin(), notes.end());
    return summary;
  }

 private:
  [[nodiscard]] Result<> check_no_zone_is_ignored() const {
    const auto column = std::ranges::find_if(
        plan_.schema.values, [](const Field& field) { return names_a_zone(field.name, field.type == Type::text); });
    if (!plan_.schema.zone_assumed || column == plan_.schema.values.end()) return {};
    return fail(Errc::bad_input,
                "the column {} may state the stamps' zone, which is not read from there; name it with --tz",
                column->name);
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
    if (header_says_utc_ && !date_.stamp.offset && (date_.has_time || sheet_.clock_column)) date_.stamp.offset = 0;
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

  Result<std::int64_t> place(const CellStamp& stamp, std::string_view clock) {
    earliest_ = std::min(earliest_, stamp.stamp.local);
    latest_ = std::max(latest_, stamp.stamp.local);
    const Result<std::int64_t> time = clock_.to_utc(stamp, loader_.series());
    if (time) return *time;
    return fail(time.error().code, "line {}: {} {}", line_,
                shown(clock.empty() ? date_text_ : fmt::format("{} {}", date_text_, clock)), time.error().message);
  }

  Result<std::int64_t> time_at(std::string_view cell) {
    const bool is_period = sheet_.clock == Sheet::Clock::period;
    const std::optional<Stamp> clock = sheet_.clock_in(cell, job_.options.interval);
    const auto refuse = [&] {
      return fail_at(line_, "{} in column {} is not {}; correct the row or remove it", shown(cell),
                     shown(sheet_.header[*sheet_.clock_column]),
                     is_period ? "one of that day's intervals, counted from 1" : "a time of day like 18:30");
    };
    if (!clock) return refuse();
    if (date_.stamp.local % kNanosPerDay != 0)
      return fail_at(line_, "{} has a time of day, and so has {}; remove one", shown(date_text_), shown(cell));
    if (!is_period)
      return place({{date_.stamp.local + clock->local, clock->offset ? clock->offset : date_.stamp.offset}, true},
                   cell);

    // Periods count the time that has passed, so a day on which clocks change has more or fewer.
    GRIDFOLD_ASSIGN(const std::int64_t midnight, place({date_.stamp}, cell));
    const std::int64_t time = midnight + clock->local;
    const std::int64_t offset = date_.stamp.offset.value_or(clock_.zone().period_at(time).offset);
    return time + offset < date_.stamp.local + kNanosPerDay ? Result<std::int64_t>(time) : refuse();
  }

  Result<> read_series(const SheetRows& row) {
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      const SheetPlan::Id& id = plan_.ids[i];
      const std::optional<std::string_view> text =
          id.column ? sheet_.text_in(row, *id.column, id.keeps_quoted) : std::string_view(id.tag);
      ids_[i] = text.value_or("");
      if ((!text && !sheet_.key) || ids_[i].size() > kMaxIdBytes) {
        return fail_at(
            line_,
            "the key column {} needs a value of 1 to {} bytes, not {}; fill it in, or choose other columns with --key",
            plan_.schema.key[id.key_index].name, kMaxIdBytes, shown(ids_[i]));
      }
      if (may_be_mangled(id)) ids_[i] = without_zero_fraction(ids_[i]);
    }
    if (!loader_.set_series(ids_)) return {};
    for (std::size_t i = 0; i < ids_.size(); ++i) GRIDFOLD_TRY(check_id(plan_.ids[i], ids_[i]));
    const Result<> admitted = series_limit_->admit(plan_.schema.name, loader_.series());
    return admitted ? admitted : fail(Errc::limit, "line {}: {}, with --key", line_, admitted.error().message);
  }

  // By a program that took it for a number.
  [[nodiscard]] bool may_be_mangled(const SheetPlan::Id& id) const {
    return id.column && !id.keeps_quoted && !sheet_.is_typed();
  }

  Result<> check_id(const SheetPlan::Id& source, std::string_view id) {
    Field& key = plan_.schema.key[source.key_index];
    if (!is_utf8(id)) return fail_at(line_, "{} {}", shown(id), kSaveAsUtf8);
    if (may_be_mangled(source) && is_rounded_id(id)) {
      return fail_at(line_, "a spreadsheet has rounded the id {}; export it again as text, or say --type {}=text",
                     shown(id), key.name);
    }
    if (key.type == Type::text || is_numeric_id(id)) return {};
    key.type = Type::text;
    if (job_.known)
      plan_.notes.push_back(fmt::format("The key column {} is text from now on, since line {} has the id {}.", key.name,
                                        line_, shown(id)));
    return {};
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
  const std::int64_t step_;
  SheetPlan plan_;
  LocalClock clock_;
  const bool header_says_utc_;
  const CellValues values_;
  Loader loader_;
  std::optional<SeriesLimit> series_limit_;
  std::vector<std::string_view> ids_;
  std::int64_t line_ = 0;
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
    GRIDFOLD_TRY(reader.read(*rows));
  }
  std::vector<std::string> notes = sheet.notes;
  notes.insert(notes.end(), survey.notes.begin(), survey.notes.end());
  return reader.commit(std::move(notes));
}

}  // namespace gridfold
