#include "agent/sql/interval.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "agent/columns/calendar.hpp"
#include "agent/sql/query_text.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

struct SpeltUnit {
  TimeUnit unit;
  std::array<std::string_view, 2> short_forms;
};

constexpr std::array<SpeltUnit, 11> kUnits{{
    {{"decade", {.months = 120}}, {"dec"}},
    {{"year", {.months = 12}}, {"y", "yr"}},
    {{"quarter", {.months = 3}}, {}},
    {{"month", {.months = 1}}, {"mon"}},
    {{"week", {.days = 7}}, {"w"}},
    {{"day", {.days = 1}}, {"d"}},
    {{"hour", {.nanos = 3600 * kNanosPerSecond}}, {"h", "hr"}},
    {{"minute", {.nanos = 60 * kNanosPerSecond}}, {"m", "min"}},
    {{"second", {.nanos = kNanosPerSecond}}, {"s", "sec"}},
    {{"millisecond", {.nanos = 1'000'000}}, {"ms", "msec"}},
    {{"microsecond", {.nanos = 1'000}}, {"us", "usec"}},
}};

const TimeUnit* find_singular(std::string_view spelling) {
  const auto* found = std::ranges::find_if(kUnits, [&](const SpeltUnit& known) {
    return known.unit.name == spelling || std::ranges::count(known.short_forms, spelling) > 0;
  });
  return spelling.empty() || found == kUnits.end() ? nullptr : &found->unit;
}

class IntervalReader {
 public:
  explicit IntervalReader(std::string_view text) : rest_(text) {}

  std::optional<Interval> read() {
    take(" ");
    do {
      if (!read_part()) return std::nullopt;
      take(" ");
    } while (!rest_.empty());
    return total_;
  }

 private:
  std::string_view take(std::string_view allowed) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(allowed));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::optional<double> read_number() {
    const std::string_view digits = take("0123456789.");
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
  }

  bool read_part() {
    const std::string_view minus = take("-");
    const double sign = minus.empty() ? 1 : -1;
    auto count = read_number();
    if (!count || minus.size() > 1) return false;
    if (!rest_.starts_with(':')) {
      take(" ");
      const TimeUnit* unit = find_time_unit(take("abcdefghijklmnopqrstuvwxyz"));
      return unit != nullptr && add(sign * *count, unit->length);
    }
    for (const std::string_view unit : {"hour", "minute", "second"}) {
      if (!count || !add(sign * *count, find_time_unit(unit)->length)) return false;
      if (unit == "second" || take(":").empty()) break;
      count = read_number();
    }
    return true;
  }

  // A fraction of a day becomes hours. A fraction of a month has no length.
  bool add(double count, const Interval& unit) {
    constexpr double kMostDays = 250 * 366;  // Within what nanoseconds can count.
    const double months = count * static_cast<double>(unit.months);
    const double days = count * static_cast<double>(unit.days);
    const auto nanos_each = static_cast<double>(unit.nanos);
    days_so_far_ += std::abs(months * 31 + days + count * nanos_each / kNanosPerDay);
    if (days_so_far_ > kMostDays || months != std::trunc(months)) return false;
    total_.months += std::llround(months);
    total_.days += static_cast<std::int64_t>(days);
    if (unit.nanos != 0) total_.nanos += static_cast<std::int64_t>(count) * unit.nanos;
    const double fraction = (days - std::trunc(days)) * kNanosPerDay + (count - std::trunc(count)) * nanos_each;
    total_.nanos += std::llround(fraction);
    return true;
  }

  std::string_view rest_;
  Interval total_;
  double days_so_far_ = 0;
};

}  // namespace

const TimeUnit* find_time_unit(std::string_view spelling) {
  const TimeUnit* unit = find_singular(spelling);
  return unit == nullptr && spelling.ends_with('s') ? find_singular(spelling.substr(0, spelling.size() - 1)) : unit;
}

std::optional<Interval> parse_interval(std::string_view text) { return IntervalReader(lower_case(text)).read(); }

}  // namespace gridfold::sql
