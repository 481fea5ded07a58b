#include "agent/net/flight.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::net {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPause = 250ms;
constexpr Duration kDrainEvery = 20s;       // A long transfer lets its queue run dry, to see the bare delay again.
constexpr int kClockDriftDivisor = 10'000;  // Two quartz clocks differ by up to 100 parts in a million.
constexpr Duration kStampSlack = 10us;      // Chunks that leave together still differ in their stamps.

}  // namespace

void Flight::resume(Instant now, std::uint32_t rivals) {
  if (!empty() || now - last_landed_ < kPause) return;
  const auto rate = rate_.measured();
  const auto trip = round_trip();
  if (rate && trip && trusts_rate_) {
    window_.start_at({rate->value / (1 + rivals)}, *trip);
  } else if (rivals > 0 || !trusts_rate_) {
    window_.start_blind(rivals);
  }
}

bool Flight::admits(Instant now) {
  if (empty()) return true;
  if (at_chunk_limit() || bytes_ >= max_bytes_ || now - busy_since_ > kDrainEvery) return false;
  if (bytes_ < window_.bytes()) return true;
  window_.was_full();
  return false;
}

void Flight::sent_chunk(Instant stamp, std::uint32_t cost, bool more_waiting) {
  if (empty()) busy_since_ = stamp;
  bytes_ += cost;
  total_bytes_ += cost;
  chunks_.push_back({stamp, total_bytes_, cost, std::exchange(next_waits_, more_waiting)});
}

void Flight::observe(Instant now, const Echo& echo) {
  const Duration trip = now - echo.sent - echo.held + echo.held / kClockDriftDivisor;
  const Duration one_way = echo.arrived - echo.sent.time_since_epoch();
  const bool clean = echo.rivals == 0 && (empty() || echo.sent <= busy_since_);
  one_way_.observe(now, one_way, clean);
  if (trip > 0ns) {
    round_trip_.observe(now, trip, clean);
    latest_round_trip_ = trip;
  }
  if (empty() || chunks_.front().stamp > echo.sent) return;

  const Duration least_one_way = one_way_.least().value_or(one_way);
  const Chunk& first = chunks_.front();
  const bool backlogged = first.waited && first.stamp.time_since_epoch() + least_one_way <= last_arrival_ + kStampSlack;
  const Instant latest_sent = chunks_.back().stamp;
  Arrival arrival{.at = echo.arrived};
  for (; !empty() && chunks_.front().stamp <= echo.sent; chunks_.pop_front()) {
    arrival.bytes = chunks_.front().total_bytes;
    bytes_ -= chunks_.front().cost;
  }
  last_landed_ = now;
  last_arrival_ = echo.arrived;
  rate_.observe(arrival, backlogged, echo.rivals > 0);

  // Receipts may queue on the way back. The window allows for some of that, but does not chase it.
  const Duration queue = one_way - least_one_way;
  const Duration least_trip = round_trip().value_or(0ns);
  const Duration path = std::clamp(now - echo.sent - queue, least_trip, least_trip + 2 * kTargetQueue);
  window_.observe({arrival, echo.sent, latest_sent, queue, path, echo.rivals});
  trusts_rate_ = true;
}

std::optional<Duration> Flight::peer_clock_ahead() const {
  if (!one_way_.least() || !round_trip()) return std::nullopt;
  return *one_way_.least() - *round_trip() / 2;
}

void Flight::clear() {
  chunks_.clear();
  bytes_ = 0;
  next_waits_ = false;
}

void Flight::forget_peer_clock() {
  clear();
  one_way_ = {};
  window_ = {};
}

}  // namespace gridfold::net
