#include "agent/net/delay_meter.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::net {
namespace {

// A longer route shows after two periods. Each is long enough to hold a quiet moment.
constexpr Duration kPeriod = std::chrono::seconds(30);
constexpr std::uint32_t kCleanSamplesAPeriod = 3;

}  // namespace

void DelayMeter::observe(Instant now, Duration delay, bool clean) {
  if (clean_samples_ >= kCleanSamplesAPeriod && now - period_start_ >= kPeriod) {
    previous_ = std::exchange(current_, Duration::max());
    clean_samples_ = 0;
  }
  if (clean && clean_samples_++ == 0) period_start_ = now;
  current_ = std::min(current_, delay);
}

std::optional<Duration> DelayMeter::least() const {
  if (current_ == Duration::max()) return std::nullopt;
  return std::min(current_, previous_);
}

}  // namespace gridfold::net
