#include "agent/node/traffic_meter.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "agent/node/files.hpp"
#include "agent/node/log.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kStepsPerCap = 500;   // So many writes a month at most; a power cut forfeits one step.
constexpr std::uint64_t kQueriesDivisor = 5;  // The last fifth of the cap is kept for queries.

std::uint64_t left_of(std::uint64_t whole, std::uint64_t taken) { return whole - std::min(whole, taken); }

}  // namespace

TrafficMeter::TrafficMeter(const std::filesystem::path& folder, const Config& config, WallTime now)
    : file_(folder / kTrafficFile),
      cap_(config.monthly_mb * kMegabyte),
      month_offset_(config.month_starts_on - 1),
      now_(now),
      month_(month_of(now)) {
  std::istringstream words(read_small_file(file_).value_or(""));
  std::int16_t year = 0;
  unsigned month = 0;
  std::int64_t bytes = 0;
  if (words >> year >> month >> bytes && month >= 1 && month <= 12 && bytes >= 0) {
    month_ = std::chrono::year(year) / std::chrono::month(month);
    spent_ = stored_ = static_cast<std::uint64_t>(bytes);
  }
  update(0, now);
}

TrafficMeter::~TrafficMeter() {
  if (stored_ != spent_) store(spent_);
}

// A clock that has gone back, as after a boot with no battery, begins no month. One that had run ahead holds up none.
void TrafficMeter::update(std::uint64_t billed_bytes, WallTime now) {
  const std::chrono::year_month month = month_of(now);
  const bool has_turned = month == month_of(std::exchange(now_, now)) + std::chrono::months(1);
  if (month > month_ || (has_turned && month != month_)) {
    month_ = month;
    spent_ = stored_ = 0;
  }
  spent_ += billed_bytes - std::exchange(billed_, billed_bytes);
  if (spent_ > stored_) store(spent_ + cap_ / kStepsPerCap);
  settle_allowance();
}

// What heartbeats leave of their reserve comes free bit by bit. An exhausted node waits for a step of it.
void TrafficMeter::settle_allowance() {
  const WallTime renewal = std::chrono::sys_days((month_of(now_) + std::chrono::months(1)) / 1) + month_offset_;
  const auto seconds_left = static_cast<std::uint64_t>((renewal - now_).count());
  const std::uint64_t for_jobs = left_of(cap_, spent_ + seconds_left * kIdleBytesPerSecond);
  allowance_ = {.cap_bytes = cap_,
                .spent_bytes = spent_,
                .optional_bytes = left_of(for_jobs, cap_ / kQueriesDivisor),
                .exhausted = for_jobs <= (allowance_.exhausted ? cap_ / kStepsPerCap : 0)};
}

std::chrono::year_month TrafficMeter::month_of(WallTime time) const {
  const std::chrono::year_month_day day(std::chrono::floor<std::chrono::days>(time) - month_offset_);
  return day.year() / day.month();
}

// After a failure, as on a full disk, counting goes on in memory.
void TrafficMeter::store(std::uint64_t bytes) {
  stored_ = bytes;
  const std::string line =
      fmt::format("{} {} {}\n", static_cast<int>(month_.year()), static_cast<unsigned>(month_.month()), bytes);
  if (const Result<> written = replace_file(file_, line, kWorldReadable); !written) {
    log_event("the month's traffic is not recorded: {}", written.error().message);
  }
}

}  // namespace gridfold
