#include "agent/ingest/key_choice.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "agent/ingest/names.hpp"
#include "agent/store/rows.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kManyRows = 20;  // A column that does not repeat in so many rows numbers rows, not devices.

using Columns = std::set<std::size_t>;

class KeyChooser {
 public:
  KeyChooser(const Sheet& sheet, const SheetSurvey& survey)
      : sheet_(sheet), survey_(survey), rows_(sample(sheet.time_column).size()) {}

  [[nodiscard]] Result<Columns> choose() const {
    Columns key = where(&KeyChooser::is_named_id);
    if (key.empty()) key = where(&KeyChooser::looks_like_id);
    // A feeder that only some meters have is not part of their names.
    const auto is_sparse = [this](std::size_t column) { return 10 * blanks(column) > rows_ + 10; };
    if (!std::ranges::all_of(key, is_sparse)) std::erase_if(key, is_sparse);
    if (tells_rows_apart(key)) return key;

    const Columns texts = where(&KeyChooser::may_be_id);
    Columns enough = completing(key, texts);
    if (enough.empty() && tells_rows_apart(both(key, texts))) enough = texts;
    if (!enough.empty()) return both(key, enough);

    const Columns numbers = completing(key, where(&KeyChooser::may_be_numeric_id));
    // Without a proposal, the store refuses the first reading that turns out to have two values.
    if (numbers.empty() || (!key.empty() && rows_ < kManyRows)) return key;
    std::string proposal;
    for (const std::size_t column : both(key, {*numbers.begin()})) proposal += "," + sheet_.names[column];
    return fail(Errc::bad_input,
                "rows with the same time differ in {0}, which may be an id or a measurement; if it names the device, "
                "say --key {1}",
                sheet_.names[*numbers.begin()], proposal.substr(1));
  }

 private:
  [[nodiscard]] const Texts& sample(std::size_t column) const { return survey_.columns[column].sample; }
  [[nodiscard]] Meaning meaning(std::size_t column) const { return meaning_of(sheet_.names[column]); }
  [[nodiscard]] bool is_text(std::size_t column) const { return survey_.columns[column].type == Type::text; }

  template <class Test>
  [[nodiscard]] std::size_t count(std::size_t column, Test test) const {
    std::size_t found = 0;
    for (std::size_t row = 0; row < rows_; ++row) found += test(sample(column)[row]) ? 1 : 0;
    return found;
  }
  [[nodiscard]] std::size_t blanks(std::size_t column) const {
    return count(column, std::mem_fn(&std::string_view::empty));
  }
  [[nodiscard]] bool has_fractions(std::size_t column) const {
    const auto is_whole = [](std::string_view cell) {
      return cell.empty() || is_all_digits(without_zero_fraction(cell));
    };
    return !is_text(column) && count(column, is_whole) < rows_;
  }
  [[nodiscard]] std::size_t distinct(std::size_t column) const {
    std::unordered_set<std::string_view> seen;
    return count(column, [&seen](std::string_view cell) { return seen.insert(cell).second; });
  }

  [[nodiscard]] Columns where(bool (KeyChooser::*test)(std::size_t) const) const {
    Columns found;
    for (std::size_t column = 0; column < sheet_.names.size(); ++column) {
      if (sheet_.is_time(column) || sheet_.names[column].empty() || !survey_.columns[column].type) continue;
      const std::string_view first = sample(column)[0];
      const bool is_time = names_a_zone(sheet_.names[column], survey_.columns[column].type == Type::text) ||
                           parse_clock(first) || parse_any_stamp(first) ||
                           (meaning(column) == Meaning::unknown && names_a_time(sheet_.names[column]));
      const bool never = is_time || meaning(column) == Meaning::label || meaning(column) == Meaning::money ||
                         survey_.columns[column].type == Type::boolean || !survey_.columns[column].unit.empty();
      if (!never && (this->*test)(column)) found.insert(column);
    }
    return found;
  }

  [[nodiscard]] bool numbers_the_rows(std::size_t column) const {
    if (rows_ < 2 || distinct(column) < rows_) return false;
    const auto number = [&](std::size_t row) {
      return parse_number(sample(column)[row], DecimalMark::point).value_or(0);
    };
    const bool counts_up = number(rows_ - 1) - number(0) == static_cast<double>(rows_ - 1);
    return rows_ >= kManyRows || (counts_up && meaning(column) == Meaning::some_id);
  }

  [[nodiscard]] bool is_named_id(std::size_t column) const {
    if (meaning(column) == Meaning::device_id || (meaning(column) == Meaning::device && is_text(column))) return true;
    if (meaning(column) == Meaning::unknown || has_fractions(column)) return false;
    // Many values under a name like "transformer" are its load, unless the rows of one time need them.
    const bool measures = meaning(column) == Meaning::device && rows_ >= kManyRows && 4 * distinct(column) > rows_;
    return !measures && !numbers_the_rows(column);
  }

  // Such as "A17" or "client_12".
  [[nodiscard]] bool looks_like_id(std::size_t column) const {
    const auto is_code = [](std::string_view cell) {
      return cell.size() <= kMaxIdBytes && cell.find_first_of("0123456789") != cell.npos &&
             cell.find(' ') == cell.npos && !is_all_digits(cell);
    };
    return is_text(column) && count(column, is_code) == rows_ && (rows_ < kManyRows || 2 * distinct(column) <= rows_);
  }

  [[nodiscard]] bool may_be_id(std::size_t column) const {
    const bool named = meaning(column) != Meaning::unknown && !has_fractions(column);
    return (is_text(column) || named) && blanks(column) == 0;
  }

  [[nodiscard]] bool may_be_numeric_id(std::size_t column) const { return count(column, is_all_digits) == rows_; }

  // Those of `candidates` that each make the key enough. One that repeats is better than a row's number.
  [[nodiscard]] Columns completing(const Columns& key, const Columns& candidates) const {
    Columns found = candidates;
    std::erase_if(found, [&](std::size_t column) { return !tells_rows_apart(both(key, {column})); });
    const auto never_repeats = [this](std::size_t column) { return distinct(column) == rows_; };
    // Rows that never repeat a value are devices only where they are all of one time, or nothing else names any.
    const bool one_round = key.empty() && (2 * distinct(sheet_.time_column) <= rows_);
    if (!one_round || !std::ranges::all_of(found, never_repeats)) std::erase_if(found, never_repeats);
    return found;
  }

  // A clock change or a correction gives a few readings two values; a missing key column gives many.
  [[nodiscard]] bool tells_rows_apart(const Columns& key) const {
    std::unordered_map<std::string, std::size_t> first_rows;
    std::size_t clashes = 0;
    for (std::size_t row = 0; row < rows_; ++row) {
      std::string reading;
      for (std::size_t column = 0; column < sheet_.names.size(); ++column) {
        if (sheet_.is_time(column) || key.contains(column)) reading.append(sample(column)[row]) += '\0';
      }
      const std::size_t first = first_rows.try_emplace(std::move(reading), row).first->second;
      const auto differs = [&](const ColumnSurvey& column) { return column.sample[first] != column.sample[row]; };
      if (first != row && std::ranges::any_of(survey_.columns, differs)) ++clashes;
    }
    return 10 * clashes < rows_;
  }

  static Columns both(Columns some, const Columns& more) {
    some.insert(more.begin(), more.end());
    return some;
  }

  const Sheet& sheet_;
  const SheetSurvey& survey_;
  const std::size_t rows_;
};

}  // namespace

Result<std::vector<std::string>> choose_key(const Sheet& sheet, const SheetSurvey& survey) {
  GRIDFOLD_ASSIGN(const Columns columns, KeyChooser(sheet, survey).choose());
  std::vector<std::string> names;
  for (const std::size_t column : columns) names.push_back(sheet.names[column]);
  return names;
}

}  // namespace gridfold
