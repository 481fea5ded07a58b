// A TCP proxy in front of every node of a lab, which passes bytes on when the scenario's network would.
// It tells a caller by its source address. One that is no node of the lab is not shaped.
#pragma once

#include <cstddef>
#include <memory>

#include "agent/net/event_loop.hpp"
#include "schema/result.hpp"
#include "tools/lab/layout.hpp"

namespace gridfold::lab {

class Shaper {
 public:
  // Fails where one of the ports is taken. Holds the agents' ports for them too.
  [[nodiscard]] static Result<std::unique_ptr<Shaper>> open(EventLoop& loop, const Scenario& scenario,
                                                            const Addresses& addresses);
  virtual ~Shaper() = default;

  // Nothing reaches or leaves a node that is cut off, and neither end is told. What TCP would resend comes afterwards.
  virtual void set_cut(std::size_t node, bool cut) = 0;

  // Calls to a node whose agent has ended are refused, as its own machine would.
  virtual void set_running(std::size_t node, bool running) = 0;
};

}  // namespace gridfold::lab
