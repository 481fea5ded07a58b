// Timestamps to and from numbers, and to text.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

#include "agent/engine/buckets.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

// Whole seconds and the rest are taken apart, so that nothing overflows and a short time keeps its digits.
double seconds_from(std::int64_t from, std::int64_t to) {
  const std::int64_t seconds = to / kNanosPerSecond - from / kNanosPerSecond;
  const std::int64_t nanos = to % kNanosPerSecond - from % kNanosPerSecond;
  if (std::abs(seconds) < 1'000'000) return static_cast<double>(to - from) / 1e9;
  return static_cast<double>(seconds) + static_cast<double>(nanos) / 1e9;
}

// Since 1970, or since a second argument.
void epoch(Call& call) {
  const std::int64_t* stamps = call[0].integers.read();
  const std::int64_t* origins = call.arity() > 1 ? call[1].integers.read() : nullptr;
  double* out = call.out.reals.write();
  call.out.floating = true;
  for (std::size_t i = 0; i < call.size; ++i) out[i] = seconds_from(origins != nullptr ? origins[i] : 0, stamps[i]);
}

void epoch_ms(Call& call) {
  const std::int64_t* stamps = call[0].integers.read();
  for (std::size_t i = 0; i < call.size; ++i) call.out.integers.write()[i] = stamps[i] / 1'000'000;
}

// To the microsecond, which is what a double holds of today's epoch.
void to_timestamp(Call& call) {
  const double* seconds = call.floating(0).reals.read();
  for (std::size_t i = 0; i < call.size; ++i) {
    const bool fits = std::abs(seconds[i]) * 1e9 < static_cast<double>(kLastMoment);
    call.out.integers.write()[i] = fits ? std::llrint(seconds[i] * 1e6) * 1000 : 0;
    if (!fits) call.set_fault(i, kOutOfRange);
  }
}

// Since midnight, of a time on the zone's clock.
void clock_of_time(Call& call) {
  const std::int64_t* stamps = call[0].integers.read();
  std::int64_t* out = call.out.integers.write();
  Zone::Period period{};
  for (std::size_t i = 0; i < call.size; ++i) {
    if (stamps[i] < period.begin || stamps[i] >= period.end) period = call.zone.period_at(stamps[i]);
    const std::int64_t nanos = (stamps[i] + period.offset) % kNanosPerDay;
    out[i] = nanos < 0 ? nanos + kNanosPerDay : nanos;
  }
}

// The same of a text such as 7:30 or 24:00:00.
void clock_of_text(Call& call) {
  const std::string_view* texts = call[0].texts.read();
  for (std::size_t i = 0; i < call.size; ++i) {
    const bool is_day_end = texts[i] == "24:00" || texts[i] == "24:00:00";
    const std::optional<Stamp> stamp =
        is_day_end ? Stamp{kNanosPerDay}
                   : parse_iso_stamp(fmt::format("1970-01-01 {}{}", texts[i].find(':') == 1 ? "0" : "", texts[i]));
    call.out.integers.write()[i] = stamp.value_or(Stamp()).local;
    if (!stamp || stamp->offset || texts[i].empty()) call.set_fault(i, "the text is not a time of day such as 07:30");
  }
}

// The specifiers that mean the same to the C library and to DuckDB.
bool is_shared_format(std::string_view format) {
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (format.substr(at + 1, 1).find_first_of("aAbBdGHIjmMpSuUVwWyY%") != 0) return false;
  }
  return true;
}

std::string formatted_time(std::int64_t stamp, std::string_view format, const Zone& zone) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::nanoseconds> local(chrono::nanoseconds(stamp + zone.period_at(stamp).offset));
  const auto day = chrono::floor<chrono::days>(local);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(local - day);
  std::tm parts{};
  parts.tm_sec = static_cast<int>(clock.seconds().count());
  parts.tm_min = static_cast<int>(clock.minutes().count());
  parts.tm_hour = static_cast<int>(clock.hours().count());
  parts.tm_mday = static_cast<int>(static_cast<unsigned>(date.day()));
  parts.tm_mon = static_cast<int>(static_cast<unsigned>(date.month())) - 1;
  parts.tm_year = static_cast<int>(date.year()) - 1900;
  parts.tm_wday = static_cast<int>(chrono::weekday(day).c_encoding());
  parts.tm_yday = static_cast<int>((day - chrono::sys_days(date.year() / 1 / 1)).count());
  std::string text(5 * format.size() + 1, '\0');  // %B can be September.
  text.resize(std::strftime(text.data(), text.size(), std::string(format).c_str(), &parts));
  return text;
}

// The longest span of the clock within which the format always gives one text.
std::int64_t grain_of(std::string_view format) {
  const auto shows = [&](std::string_view letters) {
    return std::ranges::any_of(
        letters, [&](char letter) { return format.find(std::string{'%', letter}) != std::string_view::npos; });
  };
  return kNanosPerSecond * (shows("S") ? 1 : shows("M") ? 60 : shows("HIp") ? 3600 : 86'400);
}

// Makes the result one run for each stretch of stamps in one grain, and gives a stamp of each.
std::vector<std::int64_t> cut_into_grains(Call& call, std::int64_t grain) {
  const std::int64_t* stamps = call[0].integers.read();
  std::uint32_t* ends = call.out.ends.write();
  std::vector<std::int64_t> firsts;
  for (std::uint32_t row = 0; row < call.size; ends[firsts.size() - 1] = row) {
    const std::int64_t stamp = firsts.emplace_back(stamps[row++]);
    if (!in_range(stamp)) continue;
    const Zone::Period period = call.zone.period_at(stamp);
    const std::int64_t start = stamp - ((stamp + period.offset) % grain + grain) % grain;
    const std::int64_t begin = std::max({start, period.begin, 1 - kLastMoment});
    const std::int64_t end = std::min({start + grain, period.end, kLastMoment});
    while (row < call.size && stamps[row] >= begin && stamps[row] < end) ++row;
  }
  call.out.in_runs = true;
  call.out.size = static_cast<std::uint32_t>(firsts.size());
  return firsts;
}

void format_time(Call& call) {
  const bool in_grains = call.shape(1).size == 1 && !call.out.in_runs && !call.out.nullable;
  const auto firsts = in_grains ? cut_into_grains(call, grain_of(call[1].texts[0])) : std::vector<std::int64_t>();
  const std::int64_t* stamps = in_grains ? firsts.data() : call[0].integers.read();
  const std::string_view* formats = call[1].texts.read();
  call.give_texts([&](std::size_t i) {
    if (!is_shared_format(formats[i])) {
      call.set_fault(i, "strftime takes %a %A %b %B %d %G %H %I %j %m %M %p %S %u %U %V %w %W %y %Y and %%");
    }
    if (!in_range(stamps[i])) call.set_fault(i, kOutOfRange);
    return call.out.is_null(i) ? std::string() : formatted_time(stamps[i], formats[i], call.zone);
  });
}

}  // namespace

std::vector<Function> time_conversion_functions() {
  using enum ValueType;
  return {
      {{"epoch", {timestamp}, real}, epoch},
      {{"$seconds_since", {timestamp, timestamp}, real}, epoch},
      {{"$clock", {text}, integer}, clock_of_text},
      {{"$clock", {timestamp}, integer}, clock_of_time},
      {{"epoch_ms", {timestamp}, integer}, epoch_ms},
      {{"to_timestamp", {real}, timestamp}, to_timestamp},
      {{"strftime", {timestamp, text}, text}, format_time},
  };
}

}  // namespace gridfold::engine
