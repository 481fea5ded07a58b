#include "agent/columns/calendar.hpp"

#include <date/date.h>
#include <fmt/core.h>
#include <chrono>

#include <cstdlib>
#include <iterator>

#include "agent/columns/stamp_scanner.hpp"

namespace gridfold {

std::optional<std::int64_t> midnight_of(int year, int month, int day) {
  if (year < kFirstYear || year > kLastYear || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const date::year_month_day civil = date::year(year) / month / day;
  if (!civil.ok()) return std::nullopt;
  return date::sys_days(civil).time_since_epoch().count() * kNanosPerDay;
}

std::optional<Stamp> parse_iso_stamp(std::string_view text) {
  StampScanner scanner(text);
  const int year = scanner.digits(4, 4);
  const int month = scanner.skip('-') ? scanner.digits(1, 2) : -1;
  const int day = scanner.skip('-') ? scanner.digits(1, 2) : -1;
  const std::optional<std::int64_t> midnight = midnight_of(year, month, day);
  if (!midnight) return std::nullopt;
  if (scanner.at_end()) return Stamp{.local = *midnight};
  if (!scanner.skip('T') && !scanner.skip('t') && !scanner.skip(' ')) return std::nullopt;
  const std::optional<std::int64_t> time = scanner.time_of_day();
  if (!time) return std::nullopt;
  const Stamp stamp{.local = *midnight + *time, .offset = scanner.offset()};
  return scanner.at_end() ? std::optional(stamp) : std::nullopt;
}

void append_timestamp(std::string& out, std::int64_t utc, const Zone& zone) {
  const std::int64_t offset = zone.period_at(utc).offset / kNanosPerSecond;
  const std::int64_t remainder = utc % kNanosPerSecond;
  const std::int64_t fraction = remainder < 0 ? remainder + kNanosPerSecond : remainder;
  const date::sys_seconds local(std::chrono::seconds(utc / kNanosPerSecond - (remainder < 0 ? 1 : 0) + offset));
  const date::sys_days midnight = date::floor<date::days>(local);
  const date::year_month_day civil(midnight);
  const std::int64_t second = (local - midnight).count();

  const auto put_two = [](char* at, std::int64_t value) {
    at[0] = static_cast<char>('0' + value / 10);
    at[1] = static_cast<char>('0' + value % 10);
  };
  const auto append_two = [&](char before, std::int64_t value) {
    out.append(3, before);
    put_two(&out[out.size() - 2], value);
  };
  constexpr std::string_view kPattern = "YYYY-MM-DDThh:mm:ss";
  out += kPattern;
  char* text = &out[out.size() - kPattern.size()];
  put_two(text, static_cast<int>(civil.year()) / 100);
  put_two(text + 2, static_cast<int>(civil.year()) % 100);
  put_two(text + 5, static_cast<unsigned>(civil.month()));
  put_two(text + 8, static_cast<unsigned>(civil.day()));
  put_two(text + 11, second / 3600);
  put_two(text + 14, second / 60 % 60);
  put_two(text + 17, second % 60);
  if (fraction != 0) {
    fmt::format_to(std::back_inserter(out), ".{:09}", fraction);
    while (out.ends_with("000")) out.resize(out.size() - 3);
  }
  if (offset == 0) {
    out += 'Z';
    return;
  }
  append_two(offset < 0 ? '-' : '+', std::abs(offset) / 3600);
  append_two(':', std::abs(offset) / 60 % 60);
  if (offset % 60 != 0) append_two(':', std::abs(offset) % 60);  // Local mean time, before zones were agreed.
}

std::string timestamp_text(std::int64_t utc, const Zone& zone) {
  std::string text;
  append_timestamp(text, utc, zone);
  return text;
}

std::int64_t wall_clock_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace gridfold
