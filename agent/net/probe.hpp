// The course of one probe. It knocks with empty chunks, then sends filler only while nobody else is on the link.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "schema/units.hpp"

namespace gridfold::net {

inline constexpr Duration kProbeTimeout = std::chrono::seconds(15);  // Then it ends with whatever it has.

class Probe {
 public:
  Probe(Instant now, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done);

  // The size of the filler to send now, if any. `link_is_empty`: no chunk is in flight.
  [[nodiscard]] std::optional<std::uint32_t> next(Instant now, std::uint32_t chunk_bytes, bool link_is_empty) const;
  void sent(std::uint32_t cost);
  void answered(Instant now);
  void yield(Instant now);

  [[nodiscard]] bool is_spent() const;
  [[nodiscard]] bool is_late(Instant now) const { return now >= deadline_; }
  [[nodiscard]] Instant next_due(Instant now) const;

  // The call of `on_done`, to be made once.
  [[nodiscard]] std::function<void()> finish();

 private:
  enum class Phase : std::uint8_t { waiting, knocked, filling };

  Phase phase_ = Phase::waiting;
  Instant knock_at_;
  Instant deadline_;
  std::uint32_t knocks_ = 0;
  std::uint64_t max_bytes_;
  std::uint64_t spent_ = 0;
  std::function<void(std::uint64_t)> on_done_;
};

}  // namespace gridfold::net
