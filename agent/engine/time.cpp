// Buckets, parts and sums of timestamps, on the clock of the query's zone.
#include <algorithm>
#include <chrono>
#include <optional>

#include "agent/columns/simd.hpp"
#include "agent/engine/buckets.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t kMostMonths = 12'000;                   // Keeps years within what <chrono> holds.
constexpr std::int64_t kBucketOrigin = 10'959 * kNanosPerDay;  // Monday 2000-01-03, as in DuckDB and TimescaleDB.
constexpr chrono::year_month kMonthOrigin = chrono::year(2000) / 1;

std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return a % b + (a % b < 0 ? b : 0); }

chrono::sys_days day_of(std::int64_t local) {
  return chrono::floor<chrono::days>(chrono::sys_time<chrono::nanoseconds>(chrono::nanoseconds(local)));
}

// Out of range where the day is.
std::int64_t midnight_of(chrono::sys_days day) {
  return std::clamp<std::int64_t>(day.time_since_epoch().count(), -kLastDay, kLastDay) * kNanosPerDay;
}

// Times from `begin` until just before `end`.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// Finds the span of one width that holds a local time. It is mostly the next one, which takes no division.
class FixedSpans {
 public:
  explicit FixedSpans(std::int64_t width) : width_(width) {}

  Span around(std::int64_t local) {
    const bool is_next = last_.end <= local && local < last_.end + width_;
    const std::int64_t past =
        is_next ? local - last_.end : floor_mod(floor_mod(local, width_) - floor_mod(kBucketOrigin, width_), width_);
    if (__builtin_sub_overflow(local, past, &last_.begin)) last_.begin = -kLastMoment;
    if (__builtin_add_overflow(local, width_ - past, &last_.end)) last_.end = kNoSpan;
    return {std::max(last_.begin, -kLastMoment), std::min(last_.end, kLastMoment)};
  }

 private:
  static constexpr std::int64_t kNoSpan = std::numeric_limits<std::int64_t>::max();
  std::int64_t width_;
  Span last_{.end = kNoSpan};
};

Span month_span(std::int64_t local, std::int64_t months) {
  const chrono::year_month_day date(day_of(local));
  const chrono::year_month month = date.year() / date.month();
  const chrono::year_month first = month - chrono::months(floor_mod((month - kMonthOrigin).count(), months));
  return {midnight_of(first / 1), midnight_of((first + chrono::months(months)) / 1)};
}

// A function's value, and the local times round its argument for which it is the same.
struct Plateau {
  std::optional<std::int64_t> value;
  Span local;
};

GRIDFOLD_KERNEL bool ascends(const std::int64_t* values, std::uint32_t size) {
  std::int64_t falls = 0;
  for (std::size_t i = 1; i < size; ++i) falls |= values[i] < values[i - 1] ? 1 : 0;
  return falls == 0;
}

// Finds where runs of stamps within a span end. In a regular series each run is as long as the last.
class RunFinder {
 public:
  RunFinder(const std::int64_t* stamps, std::uint32_t size)
      : stamps_(stamps), size_(size), ascending_(ascends(stamps, size)) {}

  std::uint32_t end_of_run(std::uint32_t first, const Span& span) {
    std::uint32_t end = first + 1;
    if (!ascending_) {
      while (end < size_ && stamps_[end] >= span.begin && stamps_[end] < span.end) ++end;
      return end;
    }
    const std::uint32_t guess = first + length_;
    if (guess < size_ && stamps_[guess - 1] < span.end && stamps_[guess] >= span.end) return guess;
    end = static_cast<std::uint32_t>(std::lower_bound(stamps_ + end, stamps_ + size_, span.end) - stamps_);
    length_ = end - first;
    return end;
  }

 private:
  const std::int64_t* stamps_;
  std::uint32_t size_;
  bool ascending_;
  std::uint32_t length_ = 1;
};

// Calls `plateau_at(local, period)` once for each run of the last argument, and leaves the result in runs if it can.
template <class PlateauAt>
void by_plateaus(Call& call, const Zone& zone, PlateauAt plateau_at) {
  const std::int64_t* stamps = call[call.arity() - 1].integers.read();
  Vector& out = call.out;
  std::int64_t* values = out.integers.write();
  std::array<std::uint32_t, kBlockRows> ends;
  std::array<std::int64_t, kBlockRows> levels;
  std::uint32_t runs = 0;
  RunFinder finder(stamps, call.size);
  Zone::Period period{};
  for (std::uint32_t row = 0; row < call.size; row = ends[runs++]) {
    const std::int64_t stamp = stamps[row];
    if (stamp < period.begin || stamp >= period.end) period = zone.period_at(stamp);
    const Plateau plateau = in_range(stamp) ? plateau_at(stamp + period.offset, period) : Plateau{};
    const Span span{std::max(plateau.local.begin - period.offset, period.begin),
                    std::min(plateau.local.end - period.offset, period.end)};
    levels[runs] = plateau.value.value_or(0);
    ends[runs] = plateau.value ? finder.end_of_run(row, span) : row + 1;
    if (!plateau.value) call.set_fault(row, kOutOfRange);
  }
  out.bounds = measure(levels.data(), runs);
  if (out.in_runs || out.nullable) {
    for (std::uint32_t run = 0, row = 0; run < runs; row = ends[run++]) {
      std::fill(values + row, values + ends[run], levels[run]);
    }
    return;
  }
  out.in_runs = true;
  out.size = runs;
  std::copy_n(levels.data(), runs, values);
  std::copy_n(ends.data(), runs, out.ends.write());
}

// When the bucket that covers these local times began, for a stamp in `period`. Below a day, a bucket whose start the
// clock shows twice is two buckets, and so is one that had ended before the clock went back into it.
std::int64_t bucket_start(const Span& local, const Zone::Period& period, const Zone& zone) {
  const std::int64_t start = local.begin - period.offset;
  const bool short_bucket = local.end - local.begin < kNanosPerDay;
  if (start - (short_bucket ? 0 : kNanosPerDay) >= period.begin) return start;
  if (short_bucket && zone.moments_of(local.end).first < period.begin) return period.begin;
  return zone.moments_of(local.begin).first;
}

class BucketPlateaus {
 public:
  BucketPlateaus(BucketWidth width, const Zone& zone) : width_(width), zone_(zone), spans_(width.nanos) {}

  Plateau operator()(std::int64_t local, const Zone::Period& period) {
    if (width_.months > kMostMonths || (width_.months <= 0 && width_.nanos <= 0)) return {};
    local -= width_.offset;
    if (!in_range(local)) return {};
    Span span = width_.months > 0 ? month_span(local, width_.months) : spans_.around(local);
    span = {span.begin + width_.offset, span.end + width_.offset};
    if (!in_range(span.begin)) return {};
    return {bucket_start(span, period, zone_), span};
  }

 private:
  BucketWidth width_;
  const Zone& zone_;
  FixedSpans spans_;
};

// The settings of a bucket are its months and nanoseconds, and perhaps its offset and its own zone.
struct BucketSettings {
  explicit BucketSettings(Call& call) : width{call.setting(0), call.setting(1)}, zone(call.zone) {
    if (call.arity() == 3) return;
    width.offset = call.setting(2);
    thread_local std::pair<std::string, Result<Zone>> last("UTC", Zone());  // A zone is read from a file.
    if (const std::string_view name = call[3].texts[0]; name != last.first)
      last = {std::string(name), Zone::named(name)};
    if (last.second) zone = *last.second;
    for (std::size_t i = 0; !last.second && i < call.size; ++i)
      call.set_fault(i, "a bucket's zone is unknown here: update tzdata");
  }

  BucketWidth width;
  Zone zone;
};

void bucket(Call& call) {
  const BucketSettings given(call);
  by_plateaus(call, given.zone, BucketPlateaus(given.width, given.zone));
}

void bucket_end(Call& call) {
  const BucketSettings given(call);
  BucketPlateaus buckets(given.width, given.zone);
  by_plateaus(call, given.zone, [&](std::int64_t local, const Zone::Period& period) {
    return Plateau{next_bucket(given.width, local - period.offset, given.zone), buckets(local, period).local};
  });
}

// How many of `kUnit` have passed in the current cycle of `kCycle` of them.
template <std::int64_t kUnit, std::int64_t kCycle>
void clock_part(Call& call) {
  FixedSpans units(kUnit);
  by_plateaus(call, call.zone, [&](std::int64_t local, const Zone::Period&) {
    return Plateau{floor_mod(local, kUnit * kCycle) / kUnit, units.around(local)};
  });
}

template <std::int64_t (*kPart)(chrono::sys_days)>
void date_part(Call& call) {
  FixedSpans days(kNanosPerDay);
  by_plateaus(call, call.zone, [&](std::int64_t local, const Zone::Period&) {
    return Plateau{kPart(day_of(local)), days.around(local)};
  });
}

std::int64_t year(chrono::sys_days day) { return static_cast<int>(chrono::year_month_day(day).year()); }
std::int64_t month(chrono::sys_days day) { return static_cast<unsigned>(chrono::year_month_day(day).month()); }
std::int64_t quarter(chrono::sys_days day) { return (month(day) + 2) / 3; }
std::int64_t day_of_month(chrono::sys_days day) { return static_cast<unsigned>(chrono::year_month_day(day).day()); }
std::int64_t day_of_week(chrono::sys_days day) { return chrono::weekday(day).c_encoding(); }
std::int64_t iso_day_of_week(chrono::sys_days day) { return chrono::weekday(day).iso_encoding(); }
std::int64_t day_of_year(chrono::sys_days day) {
  return (day - chrono::sys_days(chrono::year_month_day(day).year() / 1 / 1)).count() + 1;
}

// An ISO week belongs to the year of its Thursday.
chrono::sys_days thursday(chrono::sys_days day) { return day + chrono::days(4 - iso_day_of_week(day)); }
std::int64_t iso_year(chrono::sys_days day) { return year(thursday(day)); }
std::int64_t iso_week(chrono::sys_days day) { return (day_of_year(thursday(day)) + 6) / 7; }

// The same time of day, so many months and days on. The 31st becomes the last day of a shorter month.
std::optional<std::int64_t> on_calendar(std::int64_t stamp, std::int64_t months, std::int64_t days, const Zone& zone) {
  if (months == 0 && days == 0) return stamp;
  if (!in_range(stamp) || months < -kMostMonths || months > kMostMonths) return std::nullopt;
  const std::int64_t local = stamp + zone.period_at(stamp).offset;
  chrono::year_month_day date = chrono::year_month_day(day_of(local)) + chrono::months(months);
  if (!date.ok()) date = date.year() / date.month() / chrono::last;
  const std::int64_t midnight =
      midnight_of(chrono::sys_days(date) + chrono::days(std::clamp(days, -4 * kLastDay, 4 * kLastDay)));
  if (!in_range(midnight)) return std::nullopt;
  return moment_of(midnight + floor_mod(local, kNanosPerDay), zone);
}

// The settings are months, days and nanoseconds.
void add_interval(Call& call) {
  const std::int64_t* stamps = call[3].integers.read();
  std::int64_t* out = call.out.integers.write();
  const std::array settings{call.setting(0), call.setting(1), call.setting(2)};
  for (std::size_t i = 0; i < call.size; ++i) {
    const auto moved = on_calendar(stamps[i], settings[0], settings[1], call.zone);
    if (!moved || __builtin_add_overflow(*moved, settings[2], out + i)) call.set_fault(i, kOutOfRange);
  }
}

}  // namespace

std::optional<std::int64_t> bucket_of(BucketWidth width, std::int64_t stamp, const Zone& zone) {
  const Zone::Period period = zone.period_at(stamp);
  return in_range(stamp) ? BucketPlateaus(width, zone)(stamp + period.offset, period).value : std::nullopt;
}

// A bucket can only end where its local times do, or where the clock changes.
std::optional<std::int64_t> next_bucket(BucketWidth width, std::int64_t stamp, const Zone& zone) {
  const std::optional<std::int64_t> own = bucket_of(width, stamp, zone);
  while (own && in_range(stamp)) {
    const Zone::Period period = zone.period_at(stamp);
    const Plateau plateau = BucketPlateaus(width, zone)(stamp + period.offset, period);
    if (!plateau.value || *plateau.value > *own) return plateau.value;
    if (!in_range(plateau.local.end)) break;
    stamp = std::min(plateau.local.end - period.offset, period.end);
  }
  return std::nullopt;
}

std::int64_t moment_of(std::int64_t local, const Zone& zone) {
  const Zone::Moments moments = zone.moments_of(local);
  if (moments.kind != Zone::Moments::Kind::skipped) return moments.second;
  return local - zone.period_at(moments.first - 1).offset;
}

std::vector<Function> time_functions() {
  using enum ValueType;
  return {
      {{"$bucket", {integer, integer, timestamp}, timestamp, 2}, bucket},
      {{"$bucket_end", {integer, integer, timestamp}, timestamp, 2}, bucket_end},
      {{"$bucket", {integer, integer, integer, text, timestamp}, timestamp, 4}, bucket},
      {{"$bucket_end", {integer, integer, integer, text, timestamp}, timestamp, 4}, bucket_end},
      {{"$add_interval", {integer, integer, integer, timestamp}, timestamp, 3}, add_interval},
      {{"year", {timestamp}, integer}, date_part<year>},
      {{"isoyear", {timestamp}, integer}, date_part<iso_year>},
      {{"quarter", {timestamp}, integer}, date_part<quarter>},
      {{"month", {timestamp}, integer}, date_part<month>},
      {{"week", {timestamp}, integer}, date_part<iso_week>},
      {{"day", {timestamp}, integer}, date_part<day_of_month>},
      {{"dayofweek", {timestamp}, integer}, date_part<day_of_week>},
      {{"isodow", {timestamp}, integer}, date_part<iso_day_of_week>},
      {{"dayofyear", {timestamp}, integer}, date_part<day_of_year>},
      {{"hour", {timestamp}, integer}, clock_part<3600 * kNanosPerSecond, 24>},
      {{"minute", {timestamp}, integer}, clock_part<60 * kNanosPerSecond, 60>},
      {{"second", {timestamp}, integer}, clock_part<kNanosPerSecond, 60>},
      {{"millisecond", {timestamp}, integer}, clock_part<1'000'000, 60'000>},
      {{"microsecond", {timestamp}, integer}, clock_part<1'000, 60'000'000>},
  };
}

}  // namespace gridfold::engine
