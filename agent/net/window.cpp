#include "agent/net/window.hpp"

#include <algorithm>
#include <utility>

#include "agent/net/frame.hpp"

namespace gridfold::net {
namespace {

using namespace std::chrono_literals;

constexpr Duration kChunkTime = 8ms;
constexpr Duration kSlowChunkTime = 120ms;  // On slow links, where such short chunks would be mostly header,
constexpr double kSlowChunkBytes = 1024;    // up to this size.
constexpr double kMinWindowBytes = 2 * kMinChunkBytes;
constexpr double kMaxQueueBytes = 1 << 20;  // On the fastest links a full queue would only take memory.
constexpr Duration kLongPath = 20ms;        // Beyond it rounds are dear, and worth a bolder start.

}  // namespace

std::uint32_t Window::chunk_bytes() const {
  const double rate = bytes_ / to_seconds(path_ + kTargetQueue);
  const double slow = std::min({rate * to_seconds(kSlowChunkTime), bytes_ / 3, kSlowChunkBytes});
  const double chunk = std::max(rate * to_seconds(kChunkTime), slow);
  return static_cast<std::uint32_t>(std::clamp<double>(chunk, kMinChunkBytes, kMaxChunkBytes));
}

void Window::start_at(BytesPerSecond rate, Duration round_trip) {
  path_ = round_trip;
  round_.reset();
  resize(rate.value * to_seconds(round_trip) + std::min(rate.value * to_seconds(kTargetQueue), kMaxQueueBytes));
}

void Window::start_blind(std::uint32_t rivals) {
  *this = {};
  resize(bytes_ / (1 + rivals));
}

void Window::observe(const Receipt& receipt) {
  if (round_) {
    ++round_->gaps;
  } else {
    round_ = Round{.last_sent = receipt.latest_sent, .first = receipt.arrival};
  }
  Round& round = *round_;
  round.last = receipt.arrival;
  round.rivals = std::max(round.rivals, receipt.rivals);
  round.least_queue = std::min(round.least_queue, receipt.queue);
  round.most_queue = std::max(round.most_queue, receipt.queue);
  round.path = std::min(round.path, receipt.path);
  if (receipt.sent < round.last_sent) return;
  path_ = round.path;
  if (std::exchange(was_full_, false)) {
    resize(std::clamp(wanted_after(round), bytes_ / 2, bytes_ * (path_ > kLongPath ? 4 : 2)));
  }
  round_.reset();
}

double Window::wanted_after(const Round& round) const {
  const Duration span = round.last.at - round.first.at;
  // A chunk's own time on the link is no queue. Only with the link to itself do the gaps tell that time.
  const Duration chunk_time = round.gaps > 0 && round.rivals == 0 ? span / round.gaps : 0ns;
  const auto window_for = [&](double rate) {
    const double queue = std::min(rate * to_seconds(kTargetQueue), kMaxQueueBytes);
    return rate * to_seconds(path_) + queue + chunk_bytes();
  };
  // Behind a standing queue, this link's share is one window a round trip.
  if (round.least_queue > kTargetQueue / 2 + chunk_time) {
    return window_for(bytes_ / to_seconds(path_ + round.least_queue));
  }
  // The link ran dry. How closely the chunks followed each other tells what it can take.
  if (span <= 0ns) return kMaxWindowBytes;
  const double rate = static_cast<double>(round.last.bytes - round.first.bytes) / to_seconds(span);
  const double wanted = window_for(rate / (1 + round.rivals));
  return std::max(wanted, round.most_queue < kTargetQueue / 4 ? bytes_ * 1.5 : bytes_);
}

void Window::resize(double bytes) { bytes_ = std::clamp<double>(bytes, kMinWindowBytes, kMaxWindowBytes); }

}  // namespace gridfold::net
