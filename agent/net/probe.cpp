#include "agent/net/probe.hpp"

#include <algorithm>
#include <utility>

#include "agent/net/frame.hpp"

namespace gridfold::net {
namespace {

constexpr Duration kKnockInterval = std::chrono::milliseconds(150);  // While others use the link.

// A busy machine distorts a short round trip most, so that is measured several times.
constexpr std::uint32_t kKnocks = 8;
constexpr Duration kKnockingTime = std::chrono::milliseconds(200);

constexpr std::uint64_t kChunkOverheadBytes = std::uint64_t{2} * kMaxHeaderBytes;  // Its header and its receipt.

}  // namespace

Probe::Probe(Instant now, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done)
    : knock_at_(now), deadline_(now + kProbeTimeout), max_bytes_(max_bytes), on_done_(std::move(on_done)) {}

std::optional<std::uint32_t> Probe::next(Instant now, std::uint32_t chunk_bytes, bool link_is_empty) const {
  if (is_spent()) return std::nullopt;
  if (phase_ == Phase::waiting && now >= knock_at_ && link_is_empty) return 0;
  if (phase_ != Phase::filling) return std::nullopt;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(chunk_bytes, max_bytes_ - spent_ - kChunkOverheadBytes));
}

void Probe::sent(std::uint32_t cost) {
  spent_ += cost + kMaxHeaderBytes;  // The receipt counts too.
  if (phase_ == Phase::waiting) phase_ = Phase::knocked;
}

void Probe::answered(Instant now) {
  if (phase_ != Phase::knocked) return;
  phase_ = ++knocks_ < kKnocks && now - knock_at_ < kKnockingTime ? Phase::waiting : Phase::filling;
}

void Probe::yield(Instant now) {
  phase_ = Phase::waiting;
  knock_at_ = now + kKnockInterval;
}

bool Probe::is_spent() const { return spent_ + kChunkOverheadBytes >= max_bytes_; }

Instant Probe::next_due(Instant now) const { return knock_at_ > now ? std::min(knock_at_, deadline_) : deadline_; }

std::function<void()> Probe::finish() {
  return [on_done = std::move(on_done_), spent = spent_] { on_done(spent); };
}

}  // namespace gridfold::net
