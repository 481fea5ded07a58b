#include "agent/standing/cadence.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace gridfold::standing {
namespace {

constexpr std::int64_t kNanosPerHour = 3600 * kNanosPerSecond;
constexpr std::int64_t kMeanMonth = 2'629'746 * kNanosPerSecond;
constexpr std::int64_t kFirstMonday = 10'959 * kNanosPerDay;  // 2000-01-03.
constexpr int kOriginYear = 2000;
constexpr std::int64_t kRecentTime = 20'089 * kNanosPerDay;  // 2025-01-01, whose offset aligns short periods.

struct CadenceUnit {
  std::string_view name;
  std::int64_t length;
};

constexpr std::array<CadenceUnit, 8> kCadenceUnits{{{"s", kNanosPerSecond},
                                                    {"m", 60 * kNanosPerSecond},
                                                    {"min", 60 * kNanosPerSecond},
                                                    {"h", kNanosPerHour},
                                                    {"d", kNanosPerDay},
                                                    {"w", 7 * kNanosPerDay},
                                                    {"mo", kMeanMonth},
                                                    {"y", 12 * kMeanMonth}}};

}  // namespace

Result<Cadence> Cadence::parse(std::string_view every, std::string_view zone) {
  std::int64_t count = 0;
  const char* end = every.data() + every.size();
  const std::string_view name(std::from_chars(every.data(), end, count).ptr, end);
  const auto* unit = std::ranges::find(kCadenceUnits, name, &CadenceUnit::name);
  if (unit == kCadenceUnits.end() || count < 1 || count > 12 * kMeanMonth / unit->length) {
    return fail(Errc::usage, "{} is not a period such as 30s, 15m, 1h, 1d, 1w or 1mo, of at most a year", every);
  }
  Cadence cadence;
  if (!zone.empty()) {
    GRIDFOLD_ASSIGN(cadence.zone_, Zone::named(zone));
  }
  cadence.length_ = count * unit->length;
  if (unit->length >= kMeanMonth) cadence.months_ = cadence.length_ / kMeanMonth;
  cadence.origin_ = kFirstMonday - cadence.zone_.period_at(kRecentTime).offset;
  return cadence;
}

std::int64_t Cadence::start_of(PeriodNumber period) const {
  period = std::clamp(period, (kEarliestTime - origin_) / length_ - 2, (kLatestTime - origin_) / length_ + 2);
  if (length_ <= kNanosPerHour) return origin_ + period * length_;
  if (months_ == 0) return zone_.moments_of(kFirstMonday + period * length_).first;
  const int month = kOriginYear * 12 + static_cast<int>(period * months_);
  return zone_.moments_of(midnight_of(month / 12, month % 12 + 1, 1).value_or(0)).first;
}

PeriodNumber Cadence::period_at(std::int64_t time) const {
  time = std::clamp(time, kEarliestTime, kLatestTime);
  PeriodNumber period = (time - origin_) / length_;
  while (start_of(period) > time) --period;
  while (start_of(period + 1) <= time) ++period;
  return period;
}

}  // namespace gridfold::standing
