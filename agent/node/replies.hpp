// The two replies that describe the fleet: the hosts of an invitation, and the status.
#pragma once

#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "agent/node/monitor.hpp"
#include "agent/node/token.hpp"

namespace gridfold {

// The coordinator `self` and a few members that are up, voters first.
[[nodiscard]] std::vector<wire::HostT> choose_hosts(NodeId self, const Record& record, const Monitor& monitor);

[[nodiscard]] Result<std::string> token_from(const wire::ReplyT& reply, Token token);  // Adds its expiry and hosts.

// As many of `members`, which ascend by id, as fit in one message, beginning at `from_node`.
void put_page(std::vector<wire::MemberStatusT> members, std::uint32_t from_node, wire::ReplyT& reply);

// The nodes and the links; the caller fills in the rest. Any member can pose as coordinator, so `record` says who is a
// member, under what name and role: one that `members` leaves out is down.
[[nodiscard]] FleetStatus status_from(const std::vector<wire::MemberStatusT>& members, const Record& record);

}  // namespace gridfold
