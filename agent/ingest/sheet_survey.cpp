#include "agent/ingest/sheet_survey.hpp"

#include <algorithm>
#include <map>

#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kSampleBytes = 512U << 10;  // Thousands of rows, and still read again from memory.
constexpr std::uint64_t kEnoughCells = 100;         // To judge a column that is empty in those rows.

struct Sighting {
  std::int64_t line = 0;  // 0 for none.
  std::string text;

  explicit operator bool() const { return line != 0; }
  void note(std::int64_t at, std::string_view cell) {
    if (line == 0) *this = {at, std::string(cell)};
  }
};

// Of two ways to read cells: the first cell that allows only the one, only the other, or both with different results.
struct Evidence {
  Sighting first_way;
  Sighting second_way;
  Sighting doubt;

  [[nodiscard]] bool is_decided() const { return first_way || second_way; }
  [[nodiscard]] bool says_second() const { return second_way && (!first_way || second_way.line < first_way.line); }
  void add(const Evidence& other) {
    for (Sighting Evidence::* part : {&Evidence::first_way, &Evidence::second_way, &Evidence::doubt}) {
      if (other.*part && (!(this->*part) || (other.*part).line < (this->*part).line)) this->*part = other.*part;
    }
  }
};

// What the cells of one column have been.
class Tally {
 public:
  Tally(std::string_view name, std::optional<Type> known) : meaning_(meaning_of(name)), known_(known) {}

  void add(std::int64_t line, std::string_view cell) {
    ++filled_;
    if (add_number(line, cell)) {
      ++numbers_;
      padded_ = padded_ || (cell.size() > 1 && cell[0] == '0' && is_all_digits(cell));
    } else if (const Quantity quantity = split_unit(cell); !quantity.unit.empty() &&
                                                           (unit_.empty() || unit_ == quantity.unit) &&
                                                           add_number(line, quantity.number)) {
      unit_ = quantity.unit;
      ++quantities_;
    } else {
      booleans_ += parse_boolean(cell) ? 1 : 0;
      too_long_ = too_long_ || is_all_digits(cell);
    }
  }

  // Where quotes mark text. A number with a comma needs them for another reason.
  void add_quoting(std::string_view cell, bool is_quoted) {
    const bool needs_them = cell.find(',') != cell.npos &&
                            (parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma));
    quoted_ = quoted_ || (is_quoted && !needs_them);
    bare_ = bare_ || (!is_quoted && !cell.empty());
  }

  [[nodiscard]] bool is_quoted() const { return quoted_ && !bare_; }
  [[nodiscard]] bool is_scant() const { return filled_ < kEnoughCells; }

  // A few numbers make a column numeric, so that the cells that are not get refused instead of making it all text.
  [[nodiscard]] std::optional<Type> type() const {
    if (!known_ && is_quoted()) return Type::text;
    if (known_ || filled_ == 0) return known_;
    if (booleans_ == filled_) return Type::boolean;
    const bool may_be_codes = meaning_ != Meaning::unknown && meaning_ != Meaning::money;
    if (too_long_ || (may_be_codes && (padded_ || numbers_ < filled_))) return Type::text;
    return 5 * numbers_ >= filled_ || 2 * quantities_ > filled_ ? Type::real : Type::text;
  }
  [[nodiscard]] std::string unit() const { return type() == Type::real && quantities_ > numbers_ ? unit_ : ""; }
  [[nodiscard]] const Evidence& marks() const { return marks_; }  // The first way is the point.

 private:
  bool add_number(std::int64_t line, std::string_view cell) {
    const bool point = parse_number(cell, DecimalMark::point).has_value();
    if (cell.find_first_of(".,") == cell.npos) return point;
    const bool comma = parse_number(cell, DecimalMark::comma).has_value();
    if (point || comma) (point && comma ? marks_.doubt : point ? marks_.first_way : marks_.second_way).note(line, cell);
    return point || comma;
  }

  Meaning meaning_;
  std::optional<Type> known_;
  std::uint64_t filled_ = 0;
  std::uint64_t numbers_ = 0;
  std::uint64_t quantities_ = 0;
  std::uint64_t booleans_ = 0;
  bool padded_ = false;
  bool too_long_ = false;
  bool quoted_ = false;
  bool bare_ = false;
  std::string unit_;
  Evidence marks_;
};

Direction direction_of(std::span<const std::int64_t> times) {
  constexpr std::size_t kFewSteps = 12;  // Clocks that go back make a few steps down in any file.
  std::size_t ups = 0;
  std::size_t downs = 0;
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] != times[row - 1]) ++(times[row] > times[row - 1] ? ups : downs);
  }
  if (std::min(ups, downs) > kFewSteps && 5 * std::min(ups, downs) > 2 * (ups + downs)) return Direction::shuffled;
  return downs > ups ? Direction::backward : Direction::forward;
}

std::int64_t usual_step(std::vector<std::int64_t> times) {
  std::ranges::sort(times);
  std::map<std::int64_t, std::size_t> steps;
  for (std::size_t row = 1; row < times.size(); ++row) {
    std::int64_t step = 0;
    if (!__builtin_sub_overflow(times[row], times[row - 1], &step) && step > 0) ++steps[step];
  }
  return steps.empty() ? 0 : std::ranges::max_element(steps, {}, [](const auto& step) { return step.second; })->first;
}

class Surveyor {
 public:
  Surveyor(const Sheet& sheet, const ImportOptions& options, std::span<const Field> known)
      : sheet_(sheet), options_(options), survey_{.columns = std::vector<ColumnSurvey>(sheet.names.size())} {
    for (std::size_t column = 0; column < sheet.names.size(); ++column) {
      const std::string& name = sheet.names[column];
      if (const std::optional<Type> stated = options.type_of(name)) {
        tallies_.emplace_back(name, stated);
      } else if (const auto field = std::ranges::find(known, name, &Field::name); field != known.end()) {
        tallies_.emplace_back(name, field->type);
      } else if (sheet.is_typed()) {
        tallies_.emplace_back(name, sheet.types[column]);
      } else {
        tallies_.emplace_back(name, std::nullopt);
      }
    }
  }

  void add(const SheetRows& row, bool is_early) {
    const std::span<const std::string_view> cells = row.cells();
    const bool sampled = brings_second_time(cells) || is_early;
    if (!sheet_.numeric_time && !dates_.is_decided()) add_date(row.line(), cells[sheet_.time_column]);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (sampled) survey_.columns[column].sample.push_back(cells[column]);
      Tally& tally = tallies_[column];
      if (!(sampled || mark_is_open_ || tally.is_scant()) || sheet_.is_time(column) || sheet_.left_out[column])
        continue;
      if (sheet_.quotes_mark_text) tally.add_quoting(cells[column], row.quoted(column).has_value());
      if (!options_.is_missing(cells[column])) tally.add(row.line(), cells[column]);
    }
  }

  [[nodiscard]] bool has_open_question() {
    const Evidence seen = marks();
    mark_is_open_ = !stated_mark() && !seen.is_decided() && !is_point_by_custom(seen);
    bool type_is_open = false;
    for (std::size_t column = 0; column < tallies_.size(); ++column) {
      type_is_open =
          type_is_open || (!sheet_.is_time(column) && !sheet_.names[column].empty() && !tallies_[column].type());
    }
    const bool order_is_open = options_.date_order == DateOrder::unknown && needs_order_ && !dates_.is_decided();
    return mark_is_open_ || type_is_open || order_is_open || !times_differ_;
  }

  [[nodiscard]] Result<SheetSurvey> finish() && {
    GRIDFOLD_TRY(decide_date_order());
    GRIDFOLD_TRY(decide_decimal_mark());
    std::vector<std::int64_t> times = sampled_times();
    survey_.direction = direction_of(times);
    survey_.usual_step = usual_step(std::move(times));
    for (std::size_t column = 0; column < tallies_.size(); ++column) {
      const Tally& tally = tallies_[column];
      survey_.columns[column].type = tally.type();
      survey_.columns[column].unit = tally.unit();
      survey_.columns[column].is_stated_text =
          tally.is_quoted() || options_.type_of(sheet_.names[column]) == Type::text;
    }
    return std::move(survey_);
  }

 private:
  // With many meters, the first rows all have one time, and do not show which way the file runs.
  bool brings_second_time(std::span<const std::string_view> cells) {
    const auto differs = [&](std::size_t column) {
      const Texts& sample = survey_.columns[column].sample;
      return sample.size() > 0 && sample[0] != cells[column];
    };
    if (times_differ_) return false;
    times_differ_ = differs(sheet_.time_column) || (sheet_.clock_column && differs(*sheet_.clock_column));
    return times_differ_;
  }

  void add_date(std::int64_t line, std::string_view cell) {
    if (last_date_ == cell) return;  // With many meters, most rows repeat it.
    last_date_ = cell;
    if (parse_stamp(cell, DateOrder::unknown)) return;
    needs_order_ = true;
    const std::optional<CellStamp> day_first = parse_stamp(cell, DateOrder::day_first);
    const std::optional<CellStamp> month_first = parse_stamp(cell, DateOrder::month_first);
    if (day_first && day_first->short_year) {
      dates_.doubt.note(line, cell);
    } else if (day_first && month_first) {
      if (day_first->stamp.local != month_first->stamp.local) dates_.doubt.note(line, cell);
    } else if (day_first || month_first) {
      (day_first ? dates_.first_way : dates_.second_way).note(line, cell);
    }
  }

  [[nodiscard]] Evidence marks() const {
    Evidence all;
    for (const Tally& tally : tallies_) {
      if (tally.type() == Type::real) all.add(tally.marks());
    }
    return all;
  }

  [[nodiscard]] std::optional<DecimalMark> stated_mark() const {
    return sheet_.is_typed() ? DecimalMark::point : options_.decimal_mark;
  }

  // Those who write decimal commas do not separate with commas.
  [[nodiscard]] bool is_point_by_custom(const Evidence& seen) const {
    return sheet_.between_commas && seen.doubt.text.find(',') == std::string::npos;
  }

  Result<> decide_date_order() {
    survey_.date_order = options_.date_order;
    if (options_.date_order != DateOrder::unknown || !needs_order_) return {};
    const bool dotted = dates_.doubt.text.find('.') < 3;  // Nobody writes the month first with dots.
    if (!dates_.is_decided() && dates_.doubt && !dotted) {
      return fail_at(dates_.doubt.line,
                     "no date in the file shows whether {} has the day or the month first; say --date-order dmy or "
                     "--date-order mdy",
                     shown(dates_.doubt.text));
    }
    survey_.date_order = dates_.says_second() ? DateOrder::month_first : DateOrder::day_first;
    survey_.notes.push_back(fmt::format("Read dates with the {} first.", dates_.says_second() ? "month" : "day"));
    return {};
  }

  Result<> decide_decimal_mark() {
    const Evidence seen = marks();
    survey_.decimal_mark = stated_mark().value_or(seen.says_second() ? DecimalMark::comma : DecimalMark::point);
    if (stated_mark()) return {};
    // Between commas, one quoted "1,5" does not turn every 1.234 into a thousand: it is refused where it stands.
    if (seen.doubt && is_point_by_custom(seen)) survey_.decimal_mark = DecimalMark::point;
    if (!seen.is_decided() && seen.doubt && !is_point_by_custom(seen)) {
      return fail_at(
          seen.doubt.line,
          "no number in the file shows whether {} has decimals or thousands; say --decimal point or --decimal comma",
          shown(seen.doubt.text));
    }
    if (survey_.decimal_mark == DecimalMark::comma) survey_.notes.emplace_back("Read numbers with a decimal comma.");
    return sheet_.between_commas ? Result<>() : check_thousands();
  }

  // A column of numbers like 1,234 is a thousand times larger for what another column says, which may be a firmware's
  // version. Beside semicolons, commas for thousands are too rare to take on trust.
  Result<> check_thousands() {
    const bool point = survey_.decimal_mark == DecimalMark::point;
    for (std::size_t column = 0; column < tallies_.size(); ++column) {
      const Evidence& own = tallies_[column].marks();
      if (tallies_[column].type() != Type::real || own.is_decided()) continue;
      if (own.doubt.text.find(point ? ',' : '.') == std::string::npos) continue;
      if (point) {
        return fail_at(own.doubt.line,
                       "{} in column {} may have decimals, though others have decimal points; if it has thousands, say "
                       "--decimal point, and if not, --decimal comma",
                       shown(own.doubt.text), sheet_.names[column]);
      }
      survey_.notes.push_back(fmt::format("So {} in {} has thousands.", shown(own.doubt.text), sheet_.names[column]));
    }
    return {};
  }

  [[nodiscard]] std::vector<std::int64_t> sampled_times() const {
    const Texts& dates = survey_.columns[sheet_.time_column].sample;
    std::vector<std::int64_t> times;
    for (std::size_t row = 0; row < dates.size(); ++row) {
      if (!sheet_.clock_column && row > 0 && dates[row] == dates[row - 1]) continue;  // Only steps are wanted.
      const auto date =
          sheet_.numeric_time ? parse_numeric_stamp(dates[row]) : parse_stamp(dates[row], survey_.date_order);
      const auto clock = sheet_.clock_column
                             ? sheet_.clock_in(survey_.columns[*sheet_.clock_column].sample[row], options_.interval)
                             : Stamp{};
      if (date && clock) times.push_back(date->stamp.local + clock->local);
    }
    return times;
  }

  const Sheet& sheet_;
  const ImportOptions& options_;
  SheetSurvey survey_;
  std::vector<Tally> tallies_;
  Evidence dates_;  // The first way is the day first.
  std::optional<std::string> last_date_;
  bool needs_order_ = false;
  bool mark_is_open_ = true;
  bool times_differ_ = false;
};

}  // namespace

Result<SheetSurvey> survey_sheet(Input& input, const Sheet& sheet, const ImportOptions& options,
                                 std::span<const Field> known) {
  Surveyor surveyor(sheet, options, known);
  const std::unique_ptr<SheetRows> rows = sheet.open(input);
  for (std::uint64_t next_check = kSampleBytes;;) {
    GRIDFOLD_ASSIGN(const bool more, rows->next());
    if (!more) break;
    surveyor.add(*rows, next_check == kSampleBytes);
    if (rows->bytes_read() < next_check) continue;
    if (!surveyor.has_open_question()) break;
    next_check = rows->bytes_read() + kSampleBytes;
  }
  return std::move(surveyor).finish();
}

}  // namespace gridfold
