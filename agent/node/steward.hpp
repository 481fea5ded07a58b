// An operator's orders about the cluster itself, signed here and taken to the coordinator.
#pragma once

#include <functional>
#include <string>

#include "agent/api/service.hpp"
#include "agent/node/seat.hpp"

namespace gridfold {

// Called once, perhaps at once: with a token, or with what has been done, in words.
using OrderDone = std::function<void(Result<std::string>)>;

void order_invitation(Seat& seat, const InviteRequest& request, const OrderDone& done);
void order_change(Seat& seat, const ClusterOrder& order, const OrderDone& done);

}  // namespace gridfold
