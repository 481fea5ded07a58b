// A worker as one wave's reducer: merges the partials routed to it, and passes them on as one.
#pragma once

#include <optional>
#include <vector>

#include "agent/worker/stage_port.hpp"
#include "schema/partial_streams.hpp"

namespace gridfold {

inline constexpr std::uint64_t kMaxUnmergedBytes = 16 * kMegabyte;  // A reducer that falls further behind gives up.

// Partials may arrive before the route that announces them. If one never ends, nothing is passed on, and the owner
// runs the stage again.
class Reduction {
 public:
  Reduction(Wave wave, StagePort port) : wave_(wave), port_(port) {}

  void on_route(const wire::RouteT& route);
  void on_partial(NodeId from, wire::PartialT partial);
  void on_merged();
  void on_drained();
  void on_sent() { state_ = State::done; }

  [[nodiscard]] bool is_busy() const { return state_ == State::merging || state_ == State::leaving; }

 private:
  enum class State : std::uint8_t { waiting, merging, leaving, done };

  void advance();

  Wave wave_;
  StagePort port_;
  State state_ = State::waiting;
  std::optional<wire::RouteT> route_;
  PartialStreams streams_;
  std::uint32_t partials_ended_ = 0;
  std::vector<Bytes> unmerged_;
  std::uint64_t unmerged_bytes_ = 0;
  std::vector<wire::CoverageT> coverages_;
};

}  // namespace gridfold
