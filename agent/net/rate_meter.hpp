// A link's rate, from the times at which the peer received bytes that had queued for the link.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schema/units.hpp"

namespace gridfold::net {

struct Arrival {
  std::uint64_t bytes = 0;  // All sent so far, up to the frame that arrived.
  Duration at{};            // On the peer's clock.
};

class RateMeter {
 public:
  // `backlogged`: the link has not been idle since the arrival before. `shared`: other transfers were using it, so the
  // figure can only raise an earlier one.
  void observe(Arrival arrival, bool backlogged, bool shared);

  [[nodiscard]] std::optional<BytesPerSecond> measured() const;

  // For a probe: `steady` once the samples taken since `begin` agree. If there was none, `conclude` makes do with the
  // longest short train, or, on a link too fast for any queue to form, with what the fastest burst proved it can carry.
  void begin();
  [[nodiscard]] bool steady() const;
  void conclude();

 private:
  struct Sample {
    BytesPerSecond rate;
    std::uint64_t bytes = 0;
    bool shared = false;
  };

  // Arrivals with no idle time on the link between them.
  struct Train {
    std::vector<Arrival> hull;  // Their lower convex hull, time against bytes.
    std::uint32_t arrivals = 0;
    Duration shortest_gap = Duration::max();
    BytesPerSecond fastest_gap;
    bool shared = false;

    void add(Arrival arrival, bool was_shared);
    [[nodiscard]] Duration span() const { return hull.back().at - hull.front().at; }
    [[nodiscard]] std::uint64_t bytes() const { return hull.back().bytes - hull.front().bytes; }
    [[nodiscard]] Sample fit() const;
  };

  void note_burst(const Arrival& before, const Arrival& after);
  void end_train();
  void record(const Sample& sample);

  Train train_;
  std::optional<Sample> longest_short_;
  BytesPerSecond fastest_burst_;  // Idle time included, so the link's rate is at least this.
  std::vector<double> samples_;   // The latest few, oldest first.
  std::uint32_t fresh_samples_ = 0;
};

}  // namespace gridfold::net
