#include "agent/ingest/stamps.hpp"

#include <array>
#include <cctype>
#include <charconv>

#include "agent/columns/stamp_scanner.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"
#include "schema/letter_case.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kNanosPerHour = 3600 * kNanosPerSecond;

// A run of digits, or a month's name.
struct DatePart {
  int value = -1;
  std::size_t digits = 0;
  [[nodiscard]] bool is_name() const { return digits == 0 && value > 0; }
};

std::string take_word(StampScanner& scanner) {
  const std::string_view rest = scanner.rest();
  std::size_t size = 0;
  while (size < rest.size() && std::isalpha(static_cast<unsigned char>(rest[size])) != 0) ++size;
  scanner.advance(size);
  return lower_case(rest.substr(0, size));
}

DatePart take_part(StampScanner& scanner) {
  if (scanner.at_digit()) {
    const std::size_t before = scanner.rest().size();
    const int value = scanner.digits(1, 4);
    return {value, before - scanner.rest().size()};
  }
  constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
  const std::string word = take_word(scanner);
  for (std::size_t month = 0; month < kMonths.size(); ++month) {
    if (word.size() >= 3 && kMonths[month].starts_with(word)) return {static_cast<int>(month) + 1, 0};
  }
  return {};
}

bool skip_date_mark(StampScanner& scanner) {
  const bool mark = scanner.skip('-') || scanner.skip('/') || scanner.skip('.') || scanner.skip(',');
  return scanner.skip(' ') || mark;
}

std::optional<CellStamp> take_date(StampScanner& scanner, DateOrder order) {
  const DatePart first = take_part(scanner);
  if (first.value < 0 || !skip_date_mark(scanner)) return std::nullopt;
  const DatePart second = take_part(scanner);
  if (!skip_date_mark(scanner)) return std::nullopt;
  const DatePart third = take_part(scanner);

  CellStamp date;
  std::optional<std::int64_t> midnight;
  if (first.digits == 4 && third.digits > 0 && third.digits <= 2) {
    midnight = midnight_of(first.value, second.value, third.value);
  } else if (third.digits == 4 || third.digits == 2) {
    if (first.is_name() || second.is_name()) order = first.is_name() ? DateOrder::month_first : DateOrder::day_first;
    if (order == DateOrder::unknown || (first.is_name() && second.is_name())) return std::nullopt;
    date.short_year = third.digits == 2;
    const int year = third.value + (!date.short_year ? 0 : third.value < 69 ? 2000 : 1900);  // As POSIX has it.
    midnight = order == DateOrder::day_first ? midnight_of(year, second.value, first.value)
                                             : midnight_of(year, first.value, second.value);
  }
  if (!midnight) return std::nullopt;
  date.stamp.local = *midnight;
  return date;
}

// The first time of "18:00 - 18:15" or "18:00 - 31.01.2024 18:15".
std::optional<Stamp> start_of_range(std::string_view text, DateOrder order) {
  constexpr std::string_view kDash = " - ";
  const std::size_t dash = text.find(kDash);
  if (dash == text.npos || dash != text.rfind(kDash)) return std::nullopt;
  const std::string_view end = text.substr(dash + kDash.size());
  return parse_clock(end) || parse_stamp(end, order) ? parse_clock(text.substr(0, dash)) : std::nullopt;
}

std::optional<CellStamp> parse_compact(std::string_view digits) {
  if (digits.size() != 8 && digits.size() != 12 && digits.size() != 14) return std::nullopt;
  StampScanner scanner(digits);
  const int year = scanner.digits(4, 4);
  const int month = scanner.digits(2, 2);
  const std::optional<std::int64_t> midnight = midnight_of(year, month, scanner.digits(2, 2));
  const int hour = scanner.digits(0, 2);
  const int minute = scanner.digits(0, 2);
  const int second = scanner.digits(0, 2);
  if (!midnight || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return CellStamp{{*midnight + ((hour * 60 + minute) * 60 + second) * kNanosPerSecond}, digits.size() > 8};
}

}  // namespace

bool is_storable_time(std::int64_t utc) {
  static const std::int64_t first = midnight_of(kFirstYear, 1, 1).value_or(0);
  static const std::int64_t end = midnight_of(kLastYear, 12, 31).value_or(0) + kNanosPerDay;
  return utc >= first && utc < end;
}

std::optional<Stamp> parse_clock(std::string_view text) {
  StampScanner scanner(text);
  const std::optional<std::int64_t> time = scanner.time_of_day();
  if (!time) return std::nullopt;
  Stamp clock{.local = *time, .offset = scanner.offset()};
  while (!scanner.at_end() && !clock.offset) {
    scanner.skip(' ');
    const std::string word = take_word(scanner);
    if (word == "utc" || word == "gmt") {
      clock.offset = scanner.offset().value_or(0);
    } else if ((word == "am" || word == "pm") && clock.local < 13 * kNanosPerHour) {
      clock.local = clock.local % (12 * kNanosPerHour) + (word == "pm" ? 12 * kNanosPerHour : 0);
      clock.offset = scanner.offset();
    } else {
      return std::nullopt;
    }
  }
  return scanner.at_end() ? std::optional(clock) : std::nullopt;
}

std::optional<CellStamp> parse_stamp(std::string_view text, DateOrder order) {
  StampScanner scanner(text);
  std::optional<CellStamp> date = take_date(scanner, order);
  if (!date || scanner.at_end()) return date;
  bool parted = scanner.skip('T') || scanner.skip('t') || scanner.skip(',');
  while (scanner.skip(' ')) parted = true;
  std::optional<Stamp> clock = parse_clock(scanner.rest());
  if (!clock) clock = start_of_range(scanner.rest(), order);
  if (!parted || !clock) return std::nullopt;
  date->stamp = {date->stamp.local + clock->local, clock->offset};
  date->has_time = true;
  return date;
}

std::optional<CellStamp> parse_any_stamp(std::string_view text) {
  const std::optional<CellStamp> stamp = parse_stamp(text, DateOrder::day_first);
  return stamp ? stamp : parse_stamp(text, DateOrder::month_first);
}

std::optional<CellStamp> parse_numeric_stamp(std::string_view text) {
  const std::string_view whole = text.substr(0, text.find_first_of(".,"));
  if (!is_all_digits(whole)) return std::nullopt;
  if (const std::optional<CellStamp> compact = parse_compact(whole); compact && whole == text) return compact;
  // Other lengths are mistyped dates, or a spreadsheet's day numbers. 0 is what an unset clock gives.
  const std::size_t length = whole == "0" ? 10 : whole.size();
  if (length != 9 && length != 10 && length != 13 && length != 16 && length != 19) return std::nullopt;

  std::int64_t unit = length <= 10 ? kNanosPerSecond : length == 13 ? 1'000'000 : length == 16 ? 1000 : 1;
  std::int64_t count = 0;
  constexpr std::int64_t kLatest = 9'200'000'000 * kNanosPerSecond;
  if (std::from_chars(whole.begin(), whole.end(), count).ec != std::errc() || count > kLatest / unit)
    return std::nullopt;
  std::int64_t nanos = count * unit;
  for (const char digit : text.substr(std::min(text.size(), whole.size() + 1))) {
    unit /= 10;
    if (digit < '0' || digit > '9' || (unit == 0 && digit != '0')) return std::nullopt;
    nanos += (digit - '0') * unit;
  }
  return CellStamp{{.local = nanos, .offset = 0}, true};
}

}  // namespace gridfold
