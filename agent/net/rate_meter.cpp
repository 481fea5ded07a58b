#include "agent/net/rate_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gridfold::net {
namespace {

constexpr Duration kSampleSpan = std::chrono::milliseconds(100);  // Many times a busy scheduler's delays.
constexpr std::uint32_t kSampleArrivals = 4;
constexpr Duration kLongGap = std::chrono::milliseconds(50);  // Long enough to time one chunk by itself.
constexpr std::size_t kKeptSamples = 3;                       // Their median outvotes one stray sample.
constexpr double kAgreement = 0.08;                           // Two samples this close are a steady figure.
constexpr std::uint32_t kMaxProbeSamples = 8;                 // A link that is still not steady never will be.
constexpr std::uint64_t kMinBurstBytes = 4096;  // Less says more about the round trip than about the rate.

double seconds_a_byte(const Arrival& from, const Arrival& to) {
  return to_seconds(to.at - from.at) / static_cast<double>(to.bytes - from.bytes);
}

}  // namespace

void RateMeter::Train::add(Arrival arrival, bool was_shared) {
  if (!hull.empty()) {
    shortest_gap = std::min(shortest_gap, arrival.at - hull.back().at);
    fastest_gap = std::max(fastest_gap, {1 / seconds_a_byte(hull.back(), arrival)});
  }
  while (hull.size() >= 2 && seconds_a_byte(hull.end()[-2], hull.back()) >= seconds_a_byte(hull.back(), arrival)) {
    hull.pop_back();
  }
  hull.push_back(arrival);
  ++arrivals;
  shared |= was_shared;
}

RateMeter::Sample RateMeter::Train::fit() const {
  // On a slow link, heartbeats to other peers take a good part. The fastest chunk is the one that met none.
  if (shortest_gap >= kLongGap) return {fastest_gap, bytes(), shared};
  // A busy machine sees bytes late but never early, so the truth is the line that touches the arrivals from below.
  const auto after_middle = std::ranges::upper_bound(hull, hull.front().at + span() / 2, {}, &Arrival::at);
  return {{1 / seconds_a_byte(after_middle[-1], *after_middle)}, bytes(), shared};
}

void RateMeter::observe(Arrival arrival, bool backlogged, bool shared) {
  if (!backlogged && !shared && train_.arrivals > 0) note_burst(train_.hull.back(), arrival);
  if (!backlogged || (train_.arrivals > 0 && arrival.at <= train_.hull.back().at)) end_train();
  train_.add(arrival, shared);
  if (train_.arrivals < kSampleArrivals || train_.span() < kSampleSpan) return;
  record(std::exchange(train_, {}).fit());
  train_.add(arrival, shared);
}

void RateMeter::note_burst(const Arrival& before, const Arrival& after) {
  if (after.at <= before.at || after.bytes - before.bytes < kMinBurstBytes) return;
  fastest_burst_ = std::max(fastest_burst_, {1 / seconds_a_byte(before, after)});
}

void RateMeter::end_train() {
  const Train train = std::exchange(train_, {});
  if (train.arrivals >= 2 && (!longest_short_ || train.bytes() > longest_short_->bytes)) longest_short_ = train.fit();
}

void RateMeter::record(const Sample& sample) {
  if (sample.shared && (samples_.empty() || sample.rate < measured())) return;
  if (samples_.size() == kKeptSamples) samples_.erase(samples_.begin());
  samples_.push_back(sample.rate.value);
  if (!sample.shared) ++fresh_samples_;
}

std::optional<BytesPerSecond> RateMeter::measured() const {
  if (samples_.empty()) return std::nullopt;
  std::vector<double> sorted = samples_;
  std::ranges::sort(sorted);
  return BytesPerSecond{sorted[sorted.size() / 2]};
}

void RateMeter::begin() {
  end_train();
  longest_short_.reset();
  fastest_burst_ = {};
  fresh_samples_ = 0;
}

bool RateMeter::steady() const {
  if (fresh_samples_ < 2) return false;
  return fresh_samples_ >= kMaxProbeSamples || std::abs(samples_.back() / samples_.end()[-2] - 1) <= kAgreement;
}

void RateMeter::conclude() {
  end_train();
  if (fresh_samples_ > 0) return;
  if (longest_short_ && !longest_short_->shared && longest_short_->rate > fastest_burst_)
    return record(*longest_short_);
  if (fastest_burst_ > measured().value_or(BytesPerSecond{})) record({fastest_burst_});
}

}  // namespace gridfold::net
