// The chunks in flight to one peer, and what their receipts tell of the link: delay, rate and room for more.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "agent/net/delay_meter.hpp"
#include "agent/net/rate_meter.hpp"
#include "agent/net/window.hpp"

namespace gridfold::net {

inline constexpr std::uint32_t kMaxChunksInFlight = 1024;  // However small they are; the next waits.

class Flight {
 public:
  struct Echo {
    Instant sent;      // Of the latest frame that the peer has,
    Duration arrived;  // when that came, on the peer's clock,
    Duration held;     // and how long the peer kept the news.
    std::uint32_t rivals = 0;
  };

  explicit Flight(std::uint32_t max_bytes = kMaxWindowBytes) : max_bytes_(max_bytes) {}

  // Call before sending chunks. After a pause, the window restarts at this transfer's share of the measured rate.
  void resume(Instant now, std::uint32_t rivals);

  // Whether another chunk may go. Call only with one waiting.
  [[nodiscard]] bool admits(Instant now);

  void sent_chunk(Instant stamp, std::uint32_t cost, bool more_waiting);
  void sent_other(std::uint32_t cost) { total_bytes_ += cost; }
  void observe(Instant now, const Echo& echo);

  // The connection changed, and what was in flight is gone.
  void clear();
  // The peer may have another clock now.
  void forget_peer_clock();
  // The link fell silent, perhaps under too much load.
  void distrust() { trusts_rate_ = false; }

  [[nodiscard]] bool empty() const { return chunks_.empty(); }
  [[nodiscard]] bool at_chunk_limit() const { return chunks_.size() >= kMaxChunksInFlight; }
  [[nodiscard]] std::uint32_t chunk_bytes() const { return window_.chunk_bytes(); }
  [[nodiscard]] std::optional<Duration> round_trip() const { return round_trip_.least(); }
  [[nodiscard]] std::optional<Duration> peer_clock_ahead() const;
  [[nodiscard]] Duration latest_round_trip() const { return latest_round_trip_; }
  [[nodiscard]] RateMeter& rate() { return rate_; }
  [[nodiscard]] const RateMeter& rate() const { return rate_; }

 private:
  struct Chunk {
    Instant stamp;
    std::uint64_t total_bytes = 0;
    std::uint32_t cost = 0;
    bool waited = false;  // It was ready when the chunk before it left.
  };

  std::uint32_t max_bytes_;
  std::deque<Chunk> chunks_;
  std::uint64_t bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
  bool next_waits_ = false;
  Instant busy_since_;  // When the oldest chunk of an unbroken flight left.
  Instant last_landed_;
  Duration last_arrival_{};
  bool trusts_rate_ = true;

  DelayMeter round_trip_;
  DelayMeter one_way_;  // Includes the difference between the two clocks.
  Duration latest_round_trip_{};
  RateMeter rate_;
  Window window_;
};

}  // namespace gridfold::net
