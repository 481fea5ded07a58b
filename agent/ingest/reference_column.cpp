#include "agent/ingest/reference_column.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "agent/columns/append.hpp"
#include "agent/columns/calendar.hpp"
#include "agent/ingest/input.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "agent/store/rows.hpp"

namespace gridfold {
namespace {

// The cells, read in one way.
struct TypedCells {
  Column column;
  std::size_t good = 0;
  std::optional<std::size_t> first_bad;
};

template <class Parse>
TypedCells read_cells_as(Type type, const Texts& cells, const Parse& parse) {
  TypedCells read{{.type = type}};
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const bool missing = is_missing_mark(cells[row]);
    const auto value = missing ? std::nullopt : parse(cells[row]);
    value ? append(read.column, *value) : append_null(read.column);
    read.good += value ? 1 : 0;
    if (!missing && !value && !read.first_bad) read.first_bad = row;
  }
  return read;
}

std::optional<std::int64_t> whole_number_in(std::string_view cell) {
  cell = without_zero_fraction(cell);
  std::int64_t value = 0;
  if (!is_numeric_id(cell.substr(cell.starts_with('-') ? 1 : 0))) return std::nullopt;
  std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return value;
}

// Digits that are no whole number, such as 007, are an id.
std::optional<double> fraction_in(std::string_view cell, DecimalMark mark) {
  return is_all_digits(cell) && !is_numeric_id(cell) ? std::nullopt : parse_number(cell, mark);
}

// Other systems write "for ever" as the end of a year such as 9999, and "always" as the start of one such as 1600.
std::optional<CellStamp> stamp_in(std::string_view cell, DateOrder order) {
  if (const std::optional<CellStamp> stamp = parse_stamp(cell, order)) return stamp;
  for (std::size_t at = 0; at + 4 <= cell.size(); ++at) {
    if (!is_all_digits(cell.substr(at, 4))) continue;
    const std::string year =
        std::clamp(std::string(cell.substr(at, 4)), std::to_string(kFirstYear), std::to_string(kLastYear));
    const std::optional<CellStamp> stamp = parse_stamp(std::string(cell).replace(at, 4, year), order);
    const std::string day = stamp ? timestamp_text(stamp->stamp.local).substr(5, 5) : "";
    return day == "12-31" || day == "01-01" ? stamp : std::nullopt;
  }
  return std::nullopt;
}

class ColumnTyper {
 public:
  ColumnTyper(std::string_view name, const Texts& cells, ColumnReading& reading)
      : name_(name), cells_(cells), reading_(reading) {}

  Result<Column> read() {
    const auto truth_in = [](std::string_view cell) {
      const std::optional<bool> truth = parse_boolean(cell);
      return truth ? std::optional(std::int64_t{*truth ? 1 : 0}) : std::nullopt;
    };
    if (const std::optional<Type> stated = reading_.options.type_of(name_)) {
      if (stated == Type::text) return as_text();
      GRIDFOLD_ASSIGN(TypedCells read,
                      stated == Type::real ? as_numbers() : read_cells_as(Type::boolean, cells_, truth_in));
      if (read.first_bad) return refuse(read.first_bad, "is not of the type that --type names");
      return std::move(read.column);
    }
    TypedCells whole = read_cells_as(Type::integer, cells_, whole_number_in);
    if (fits(whole)) return std::move(whole.column);
    if (cells_.bytes.empty()) return as_nulls();
    if (meaning_of(name_) == Meaning::device_id) return as_text();
    if (TypedCells truths = read_cells_as(Type::boolean, cells_, truth_in); fits(truths))
      return std::move(truths.column);
    GRIDFOLD_ASSIGN(TypedCells numbers, as_numbers());
    if (fits(numbers)) return std::move(numbers.column);
    GRIDFOLD_ASSIGN(TypedCells times, as_times());
    if (fits(times)) return std::move(times.column);
    const bool has_fraction =
        std::ranges::any_of(numbers.column.reals, [](double value) { return value != std::trunc(value); });
    const bool is_quantity = meaning_of(name_) == Meaning::unknown || meaning_of(name_) == Meaning::money;
    if ((has_fraction || is_quantity) && is_mostly(numbers)) {
      return refuse(
          numbers.first_bad,
          fmt::format("is not a number like the others; correct it, leave the cell empty, or say --type {}=text",
                      name_));
    }
    if (is_mostly(times))
      return refuse(times.first_bad, "is not a time like the others; correct it or leave the cell empty");
    return as_text();
  }

 private:
  static bool fits(const TypedCells& read) { return !read.first_bad && read.good > 0; }
  [[nodiscard]] bool is_mostly(const TypedCells& read) const { return 2 * read.good > cells_.size(); }

  [[nodiscard]] Failure refuse(std::optional<std::size_t> row, std::string_view fault) const {
    return fail_at(reading_.lines[row.value_or(0)], "{} in column {} {}", shown(cells_[row.value_or(0)]), name_, fault);
  }

  // The way that reads more cells. Where both read all, they must agree.
  Result<TypedCells> either(TypedCells first, TypedCells second, std::string_view doubt) const {
    const auto differing = [](const auto& a, const auto& b) {
      return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    };
    const std::size_t row =
        differing(first.column.integers, second.column.integers) + differing(first.column.reals, second.column.reals);
    if (fits(first) && fits(second) && row < cells_.size()) return refuse(row, doubt);
    return second.good > first.good ? std::move(second) : std::move(first);
  }

  [[nodiscard]] Result<TypedCells> as_numbers() const {
    const auto with = [&](DecimalMark mark) {
      return read_cells_as(Type::real, cells_, [mark](std::string_view cell) { return fraction_in(cell, mark); });
    };
    if (reading_.options.decimal_mark) return with(*reading_.options.decimal_mark);
    if (reading_.between_commas && cells_.bytes.find(',') == std::string::npos) return with(DecimalMark::point);
    return either(with(DecimalMark::point), with(DecimalMark::comma),
                  "may have decimals or thousands; say --decimal point or --decimal comma");
  }

  Result<TypedCells> as_times() {
    bool local = false;
    const auto with = [&](DateOrder order) {
      return read_cells_as(Type::timestamp, cells_, [&](std::string_view cell) -> std::optional<std::int64_t> {
        const std::optional<CellStamp> read = stamp_in(cell, order);
        if (!read) return std::nullopt;
        if (read->stamp.offset) return read->stamp.local - *read->stamp.offset;
        local = true;
        return reading_.zone.value_or(Zone()).moments_of(read->stamp.local).first;
      });
    };
    const DateOrder stated = reading_.options.date_order;
    const bool dotted = cells_.bytes.find('.') < 3;  // Nobody writes the month first with dots.
    GRIDFOLD_ASSIGN(TypedCells times,
                    stated != DateOrder::unknown || dotted
                        ? with(stated != DateOrder::unknown ? stated : DateOrder::day_first)
                        : either(with(DateOrder::day_first), with(DateOrder::month_first),
                                 "may have the day or the month first; say --date-order dmy or --date-order mdy"));
    if (!fits(times) || !local) return times;
    if (!reading_.zone) return refuse(0, "states no zone, and the tables of readings have several; name one with --tz");
    reading_.saw_local_time = true;
    return times;
  }

  // Mostly an open end, which is compared as the start before it is.
  [[nodiscard]] Column as_nulls() const {
    Column column{.type = reading_.type_before};
    append_null(column, cells_.size());
    return column;
  }

  [[nodiscard]] Result<Column> as_text() const {
    Column column{.type = Type::text};
    for (std::size_t row = 0; row < cells_.size(); ++row) {
      if (!is_utf8(cells_[row])) return refuse(row, kSaveAsUtf8);
      cells_[row].empty() ? append_null(column) : append(column, cells_[row]);
    }
    return column;
  }

  std::string_view name_;
  const Texts& cells_;
  ColumnReading& reading_;
};

}  // namespace

Result<Column> read_reference_column(std::string_view name, const Texts& cells, ColumnReading& reading) {
  return ColumnTyper(name, cells, reading).read();
}

}  // namespace gridfold
