// What the parts of a node's membership share. All is used on the event loop's thread.
#pragma once

#include <functional>

#include "agent/node/requests.hpp"
#include "coordinator/election/election.hpp"
#include "coordinator/trust/trust.hpp"

namespace gridfold {

class Seat {
 public:
  virtual ~Seat() = default;

  [[nodiscard]] virtual election::Election& election() = 0;
  [[nodiscard]] virtual Trust& trust() = 0;

  // Stores, then sends. `store` also covers the trust's standing.
  virtual void carry_out(const election::Effects& effects) = 0;

  // Reliably, and to this node too.
  virtual void send(NodeId to, const wire::FleetMessageT& message) = 0;

  // Asks the coordinator, and waits long enough for a lost one to be replaced.
  virtual void ask(wire::RequestT request, Requests::Done done) = 0;

  // From now on the node of this signed order is cut off, whatever the coordinator records.
  virtual void take_revocation(const Bytes& order) = 0;

  virtual void stop(Error reason) = 0;  // The agent cannot go on.
};

}  // namespace gridfold
