// How many bytes may be in flight on a link, and in what chunks: enough to fill it, with only a short queue.
// It steers by delay, so transfers that share a link shrink until their queues together are that short.
#pragma once

#include <cstdint>
#include <optional>

#include "agent/net/rate_meter.hpp"

namespace gridfold::net {

inline constexpr Duration kTargetQueue = std::chrono::milliseconds(40);  // Also rides out a busy sender's pauses.
inline constexpr std::uint32_t kFirstWindowBytes = 4000;                 // 0.6 s on the slowest link, at 50 kbit/s.
inline constexpr std::uint32_t kMaxWindowBytes = 8U << 20;               // Fills 100 Mbit/s at a round trip of 600 ms.
inline constexpr std::uint32_t kMaxRelayedWindowBytes = 512U << 10;  // The relay has to hold it, for several senders.

class Window {
 public:
  struct Receipt {
    Arrival arrival;
    Instant sent;
    Instant latest_sent;  // Of any frame now in flight.
    Duration queue{};     // What the frame spent on the way out, beyond the least.
    Duration path{};      // The rest of its round trip.
    std::uint32_t rivals = 0;
  };

  [[nodiscard]] std::uint32_t bytes() const { return static_cast<std::uint32_t>(bytes_); }
  [[nodiscard]] std::uint32_t chunk_bytes() const;

  void start_at(BytesPerSecond rate, Duration round_trip);
  void start_blind(std::uint32_t rivals);
  void was_full() { was_full_ = true; }  // A window that holds nothing back says nothing about the link.
  void observe(const Receipt& receipt);

 private:
  // The receipts for all that was in flight at one moment.
  struct Round {
    Instant last_sent;
    Arrival first;
    Arrival last;
    std::uint32_t gaps = 0;
    Duration least_queue = Duration::max();
    Duration most_queue{};
    Duration path = Duration::max();
    std::uint32_t rivals = 0;
  };

  [[nodiscard]] double wanted_after(const Round& round) const;
  void resize(double bytes);

  double bytes_ = kFirstWindowBytes;
  Duration path_ = std::chrono::milliseconds(100);
  std::optional<Round> round_;
  bool was_full_ = false;
};

}  // namespace gridfold::net
