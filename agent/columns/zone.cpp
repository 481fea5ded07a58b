// Loads a zone from the system's tz database into a flat list of offsets, and looks moments up in it.
#include <date/date.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <vector>

#include "agent/columns/byte_stream.hpp"
#include "agent/columns/calendar.hpp"
#include "schema/limits.hpp"

namespace gridfold {

struct ClockChange {
  std::int64_t at;
  std::int64_t offset;
};

namespace {

constexpr std::int64_t kEarliest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kLatest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLastSecond = kLatest / kNanosPerSecond;

// As for the C library. The date library's own reader has no such setting, which the tarball needs.
std::string zone_folder() {
  const char* folder = std::getenv("TZDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo";
}

std::int64_t saturated_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? kEarliest : kLatest) : sum;
}

// Each part of an IANA name starts with a capital. That keeps out paths, `localtime` and the leap-second zones.
bool is_zone_name(std::string_view name) {
  bool starts_part = true;
  for (const char letter : name) {
    const auto c = static_cast<unsigned char>(letter);
    const bool fits = std::isalnum(c) != 0 || c == '/' || c == '_' || c == '-' || c == '+';
    if (starts_part ? std::isupper(c) == 0 : !fits) return false;
    starts_part = c == '/';
  }
  return !starts_part && name.size() <= kMaxNameBytes;
}

void add_change(std::vector<ClockChange>& changes, std::int64_t second, std::int64_t offset_seconds) {
  if (second < -kLastSecond || second > kLastSecond) return;
  const ClockChange change{second * kNanosPerSecond, offset_seconds * kNanosPerSecond};
  if (change.at > changes.back().at && change.offset != changes.back().offset) changes.push_back(change);
}

std::uint64_t big_endian(ByteView bytes) {
  std::uint64_t number = 0;
  for (const std::uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

// A header and its data (RFC 8536, 3.1 and 3.2).
struct ZoneBlock {
  static constexpr std::size_t kTypeBytes = 6;  // Four of offset come first.

  ZoneBlock(ByteReader& in, std::uint64_t time_bytes) {
    std::ignore = in.take(20);  // The magic, the version and padding.
    const auto count = [&in] { return big_endian(in.take(4)); };
    const std::uint64_t universal_flags = count();
    const std::uint64_t standard_flags = count();
    const std::uint64_t leap_seconds = count();
    const std::uint64_t changes = count();
    const std::uint64_t type_count = count();
    const std::uint64_t letters = count();
    times = in.take(changes * time_bytes);
    type_after = in.take(changes);
    types = in.take(type_count * kTypeBytes);
    std::ignore = in.take(letters + leap_seconds * (time_bytes + 4) + standard_flags + universal_flags);
  }

  [[nodiscard]] std::optional<std::int64_t> offset_seconds(std::size_t type) const {
    if (type >= types.size() / kTypeBytes) return std::nullopt;
    const auto seconds = static_cast<std::int32_t>(big_endian(types.subspan(type * kTypeBytes, 4)));
    return std::abs(seconds * kNanosPerSecond) < kNanosPerDay ? std::optional<std::int64_t>(seconds) : std::nullopt;
  }

  ByteView times;
  ByteView type_after;
  ByteView types;
};

// nullopt where the file is damaged.
std::optional<std::vector<ClockChange>> listed_changes(std::string_view file) {
  ByteReader in({reinterpret_cast<const std::uint8_t*>(file.data()), file.size()});
  std::ignore = ZoneBlock(in, 4);  // The same again, for readers that have only 32 bits.
  const ZoneBlock block(in, 8);
  const std::optional<std::int64_t> first = block.offset_seconds(0);
  if (in.byte() != '\n' || in.failed() || in.finished() || !file.ends_with('\n') || !first) return std::nullopt;
  std::vector<ClockChange> changes{{kEarliest, *first * kNanosPerSecond}};
  for (std::size_t i = 0; i < block.type_after.size(); ++i) {
    const std::optional<std::int64_t> offset = block.offset_seconds(block.type_after[i]);
    if (!offset) return std::nullopt;
    add_change(changes, static_cast<std::int64_t>(big_endian(block.times.subspan(i * 8, 8))), *offset);
  }
  return changes;
}

// A zone's file lists changes until 2037 at most, and ends with the rule for all later years (RFC 8536, 3.3), such as
// "CET-1CEST,M3.5.0,M10.5.0/3". The date library's parser of those refuses Greenland's negative times.
class YearlyRule {
 public:
  explicit YearlyRule(std::string_view text) : rest_(text) {
    skip_name();
    standard_ = -clock();
    skip_name();
    summer_ = rest_.starts_with(',') ? standard_ + 3600 : -clock();
    changes_clocks_ = read_day(start_) && read_day(end_);
  }

  void extend(std::vector<ClockChange>& changes) const {
    if (!changes_clocks_) return;
    const date::sys_days last(date::days(changes.back().at / kNanosPerDay));
    for (date::year year = date::year_month_day(last).year(); year <= date::year(2262); ++year) {
      const std::int64_t start = start_.local_second(year) - standard_;
      const std::int64_t end = end_.local_second(year) - summer_;
      add_change(changes, std::min(start, end), start < end ? summer_ : standard_);
      add_change(changes, std::max(start, end), start < end ? standard_ : summer_);
    }
  }

 private:
  struct Day {
    unsigned month = 0;
    unsigned week = 0;  // 5 is the last.
    unsigned weekday = 0;
    std::int64_t time = 0;

    [[nodiscard]] std::int64_t local_second(date::year year) const {
      const date::year_month in = year / date::month(month);
      const date::weekday on(weekday);
      const date::sys_days day = week == 5 ? date::sys_days(in / on[date::last]) : date::sys_days(in / on[week]);
      return date::sys_seconds(day).time_since_epoch().count() + time;
    }
  };

  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void skip_name() {
    const std::size_t end = skip("<") ? rest_.find('>') + 1 : rest_.find_first_of("+-,0123456789");
    rest_.remove_prefix(std::min(end, rest_.size()));
  }
  unsigned number() {
    unsigned value = 0;
    rest_ = {std::from_chars(rest_.begin(), rest_.end(), value).ptr, rest_.end()};
    return value;
  }
  std::int64_t clock() {
    const std::int64_t sign = skip("-") ? -1 : 1;
    skip("+");
    std::int64_t seconds = std::int64_t{3600} * number();
    if (skip(":")) seconds += std::int64_t{60} * number();
    if (skip(":")) seconds += number();
    return sign * seconds;
  }
  bool read_day(Day& day) {
    if (!skip(",M")) return false;
    day.month = number();
    day.week = skip(".") ? number() : 0;
    day.weekday = skip(".") ? number() : 0;
    day.time = skip("/") ? clock() : 7200;
    return true;
  }

  std::string_view rest_;
  std::int64_t standard_ = 0;
  std::int64_t summer_ = 0;
  Day start_;
  Day end_;
  bool changes_clocks_ = false;
};

}  // namespace

struct Zone::Rules {
  std::string name;
  std::vector<ClockChange> changes;  // The first is at kEarliest, and neighbours differ in offset.
};

Result<Zone> Zone::named(std::string_view name) {
  if (name == "UTC" || name == "utc" || name == "Etc/UTC") return Zone();
  std::ostringstream contents;
  const std::string path = fmt::format("{}/{}", zone_folder(), name);
  if (is_zone_name(name)) contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string_view file = contents.view();
  if (!file.starts_with("TZif")) {
    return fail(Errc::bad_input, "unknown time zone '{}': use an IANA name such as Europe/Berlin or UTC", name);
  }
  auto changes = listed_changes(file);
  if (!changes) return fail(Errc::io, "the time zone's file {} is damaged; reinstall tzdata", path);
  Rules rules{std::string(name), std::move(*changes)};
  YearlyRule(file.substr(file.rfind('\n', file.size() - 2) + 1)).extend(rules.changes);
  Zone zone;
  zone.rules_ = std::make_shared<const Rules>(std::move(rules));
  return zone;
}

std::string_view Zone::name() const { return rules_ ? std::string_view(rules_->name) : "UTC"; }

Zone::Period Zone::period_at(std::int64_t utc) const {
  if (!rules_) return {kEarliest, kLatest, 0};
  const auto next = std::ranges::upper_bound(rules_->changes, utc, {}, &ClockChange::at);
  return {next[-1].at, next == rules_->changes.end() ? kLatest : next->at, next[-1].offset};
}

Zone::Moments Zone::moments_of(std::int64_t local) const {
  const auto moment_in = [local](const Period& period) { return saturated_sum(local, -period.offset); };
  Period period = period_at(saturated_sum(local, -kNanosPerDay));  // No offset is as much as a day.
  while (period.end != kLatest && moment_in(period) >= period.end) period = period_at(period.end);
  const std::int64_t first = moment_in(period);
  if (first < period.begin) return {Moments::Kind::skipped, period.begin, period.begin};
  if (period.end != kLatest) {
    const std::int64_t second = moment_in(period_at(period.end));
    if (second >= period.end) return {Moments::Kind::repeated, first, second};
  }
  return {Moments::Kind::unique, first, first};
}

}  // namespace gridfold
