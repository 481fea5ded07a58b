// When bytes arrive in a scenario's network. Flows share each link max-min fairly, as a fluid with no bursts.
// It counts bytes without holding them, and has no clock: a caller that comes late is told what was due meanwhile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "tools/lab/fair_share.hpp"
#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

enum class FlowId : std::uint64_t {};

// The links that one direction of a connection crosses. The default crosses none that is limited.
struct Route {
  Links links{};
  BytesPerSecond rate = kUnlimited;  // With those links to itself.
  Duration delay{};
};

struct Delivery {
  FlowId flow{};
  std::size_t bytes = 0;
};

class Traffic {
 public:
  explicit Traffic(Scenario scenario);

  [[nodiscard]] Route route(std::size_t from, std::size_t to) const;

  // What a flow is offered arrives in order and in small parts. An offer of no bytes arrives as one too.
  void offer(Instant now, FlowId id, const Route& route, std::size_t bytes);

  [[nodiscard]] std::vector<Delivery> take_arrived(Instant now);
  [[nodiscard]] Instant next_due() const;

 private:
  struct Travelling {
    Instant arrives;
    std::size_t bytes = 0;
  };

  struct Flow {
    Route route;
    double rate = 0;
    double carried = 0;  // Of the first waiting part.
    std::deque<std::size_t> waiting;
    std::deque<Travelling> travelling;
  };

  void advance(Instant now);
  void share_links();
  [[nodiscard]] Instant part_leaves(const Flow& flow) const;

  Scenario scenario_;
  std::vector<double> capacities_;  // An unlimited link; each node's up and down; each listed pair's two directions.
  std::map<FlowId, Flow> flows_;    // Only those with bytes under way.
  Instant time_;
};

}  // namespace gridfold::lab
