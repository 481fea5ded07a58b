// The least of a link's recent delays, which is its delay without queueing.
#pragma once

#include <cstdint>
#include <optional>

#include "schema/units.hpp"

namespace gridfold::net {

class DelayMeter {
 public:
  // A sample that did not wait behind this node's own data is `clean`. Only those age out older ones.
  void observe(Instant now, Duration delay, bool clean);
  [[nodiscard]] std::optional<Duration> least() const;

 private:
  Duration current_ = Duration::max();
  Duration previous_ = Duration::max();
  Instant period_start_;
  std::uint32_t clean_samples_ = 0;
};

}  // namespace gridfold::net
