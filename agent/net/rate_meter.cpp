#include "agent/net/rate_meter.hpp"

#include <algorithm>
#include <cmath>

namespace gridfold::net {
namespace {

constexpr Duration kSampleSpan = std::chrono::milliseconds(100);  // Many times a busy scheduler's delays.
constexpr std::uint32_t kSampleArrivals = 4;
constexpr std::size_t kKeptSamples = 3;        // Their median outvotes one stray sample.
constexpr double kAgreement = 0.08;            // Two samples this close are a steady figure.
constexpr std::uint32_t kMaxProbeSamples = 8;  // A link that is still not steady never will be.

double seconds_a_byte(const Arrival& from, const Arrival& to) {
  return to_seconds(to.at - from.at) / static_cast<double>(to.bytes - from.bytes);
}

}  // namespace

void RateMeter::observe(Arrival arrival, bool backlogged, bool shared) {
  if (!backlogged || (!hull_.empty() && arrival.at <= hull_.back().at)) end_train();
  while (hull_.size() >= 2 && seconds_a_byte(hull_.end()[-2], hull_.back()) >= seconds_a_byte(hull_.back(), arrival)) {
    hull_.pop_back();
  }
  hull_.push_back(arrival);
  shared_ |= shared;
  if (++arrivals_ < kSampleArrivals || arrival.at - hull_.front().at < kSampleSpan) return;
  record(fit());
  hull_ = {arrival};
  arrivals_ = 1;
  shared_ = shared;
}

// A busy machine sees bytes late but never early, so the truth is the line that touches the arrivals from below.
RateMeter::Sample RateMeter::fit() const {
  const Duration span = hull_.back().at - hull_.front().at;
  const auto after_middle = std::ranges::upper_bound(hull_, hull_.front().at + span / 2, {}, &Arrival::at);
  return {{1 / seconds_a_byte(after_middle[-1], *after_middle)}, span, shared_};
}

void RateMeter::end_train() {
  if (hull_.size() >= 2) {
    const Sample sample = fit();
    if (!longest_short_ || sample.span > longest_short_->span) longest_short_ = sample;
  }
  hull_ = {};
  arrivals_ = 0;
  shared_ = false;
}

void RateMeter::record(const Sample& sample) {
  if (sample.shared && sample.rate < measured()) return;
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

std::optional<BytesPerSecond> RateMeter::estimate() const {
  if (samples_.empty() && longest_short_) return longest_short_->rate;
  return measured();
}

void RateMeter::begin() {
  end_train();
  if (!samples_.empty()) longest_short_.reset();
  fresh_samples_ = 0;
}

bool RateMeter::steady() const {
  if (fresh_samples_ < 2) return false;
  return fresh_samples_ >= kMaxProbeSamples || std::abs(samples_.back() / samples_.end()[-2] - 1) <= kAgreement;
}

void RateMeter::conclude() {
  end_train();
  if (fresh_samples_ == 0 && longest_short_) record(*longest_short_);
}

}  // namespace gridfold::net
