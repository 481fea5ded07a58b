#include "agent/net/relay.hpp"

#include <utility>

namespace gridfold::net {

void Relay::pass_on(NodeId from, Parcel parcel) {
  const NodeId to{std::exchange(parcel.peer, raw(from))};
  parcel.passed_on = true;
  if (to == from || send_within_limits(to, parcel) || parcel.kind == ParcelKind::closed) return;
  send_within_limits(from, {.peer = raw(to), .tunnel = parcel.tunnel, .kind = ParcelKind::closed, .passed_on = true});
}

// A parcel that is dropped counts as sent.
bool Relay::send_within_limits(NodeId to, const Parcel& parcel) {
  const std::uint64_t bytes = parcel.data.size() + kMaxHeaderBytes;
  const auto waiting = backlogs_.find(to);
  if (backlog_ >= kMaxRelayBacklog || (waiting != backlogs_.end() && waiting->second >= kMaxRelayBacklogAPeer)) {
    return true;
  }
  const bool sent = send_(to, parcel, [this, to, bytes] {
    backlog_ -= bytes;
    backlogs_[to] -= bytes;
    if (backlogs_[to] == 0) backlogs_.erase(to);
  });
  if (!sent) return false;
  backlog_ += bytes;
  backlogs_[to] += bytes;
  return true;
}

}  // namespace gridfold::net
