// Passes parcels between two members that are both connected to this one. It cannot read them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "agent/net/frame.hpp"

namespace gridfold::net {

// What may wait here; more is dropped, and sent again by its sender. One slow peer leaves room for the others.
inline constexpr std::uint64_t kMaxRelayBacklog = 8 * kMegabyte;
inline constexpr std::uint64_t kMaxRelayBacklogAPeer = kMaxRelayBacklog / 2;

class Relay {
 public:
  // False where `to` is not connected. Otherwise `on_settled` is called later, while this relay lasts.
  using Send = std::function<bool(NodeId to, const Parcel&, std::function<void()> on_settled)>;

  explicit Relay(Send send) : send_(std::move(send)) {}

  // Where the addressee is not connected, the sender hears that the tunnel is closed.
  void pass_on(NodeId from, Parcel parcel);

 private:
  bool send_within_limits(NodeId to, const Parcel& parcel);

  Send send_;
  std::uint64_t backlog_ = 0;
  std::map<NodeId, std::uint64_t> backlogs_;  // Only those above zero.
};

}  // namespace gridfold::net
