// Who is using one direction of this node's access link, so that a share of it is not taken for the whole.
#pragma once

#include <cstdint>
#include <vector>

#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold::net {

class Crowd {
 public:
  // `peer` uses the link until `until`, with real bytes or with a probe's.
  void enter(NodeId peer, bool real, Instant now, Instant until);
  void leave(NodeId peer);

  // The others that `peer` must reckon with: every real transfer, and any probe that came before it.
  [[nodiscard]] std::uint32_t rivals(NodeId peer, Instant now) const;

 private:
  struct User {
    NodeId peer{};
    bool real = false;
    Instant until;
  };
  std::vector<User> users_;  // In order of arrival.
};

struct AccessLink {
  Crowd up;
  Crowd down;
};

}  // namespace gridfold::net
