#include "agent/net/crowd.hpp"

#include <algorithm>

namespace gridfold::net {

void Crowd::enter(NodeId peer, bool real, Instant now, Instant until) {
  std::erase_if(users_, [&](const User& user) { return user.until < now; });
  auto user = std::ranges::find(users_, peer, &User::peer);
  if (user == users_.end()) user = users_.emplace(user);
  *user = {peer, real, until};
}

void Crowd::leave(NodeId peer) {
  std::erase_if(users_, [&](const User& user) { return user.peer == peer; });
}

std::uint32_t Crowd::rivals(NodeId peer, Instant now) const {
  std::uint32_t count = 0;
  bool came_before = true;
  for (const User& user : users_) {
    if (user.until < now) continue;
    if (user.peer == peer) {
      came_before = false;
    } else if (user.real || came_before) {
      ++count;
    }
  }
  return count;
}

}  // namespace gridfold::net
