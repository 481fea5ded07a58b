#include "agent/node/replies.hpp"

#include <cmath>
#include <map>

#include "agent/node/roles.hpp"
#include "coordinator/election/codec.hpp"
#include "coordinator/fleet/heartbeat.hpp"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxHosts = 3;  // Each adds some 65 letters to a token.

constexpr std::size_t kMaxPageBytes = kMaxMessageBytes - kMegabyte;
static_assert(2 * kMaxVitalsBytes < kMaxPageBytes, "each member fits on a page, with its links");

void add_recorded(NodeStatus& node, NodeId id, const Record& record) {
  const Member* member = record.find(id);
  if (member == nullptr) return;
  node.role = role_name(member->role);
  node.pinned = record.pinned.contains(id);
  node.cloned = member->cloned;
  node.recorded_rows = member->rows;
  if (member->gap != RestoreGap{}) node.gap = {format_wall_time(member->gap.from), format_wall_time(member->gap.to)};
}

}  // namespace

std::vector<wire::HostT> choose_hosts(NodeId self, const Record& record, const Monitor& monitor) {
  std::vector<wire::HostT> hosts;
  const auto add = [&](const Member& member) {
    if (hosts.size() < kMaxHosts && !member.dial_out_only)
      hosts.push_back({{}, {member.key.begin(), member.key.end()}, member.address});
  };
  add(record.members.at(self));
  for (const bool voters : {true, false}) {
    for (const auto& [id, member] : record.members) {
      if (id != self && record.voters.contains(id) == voters && member.may_vote() && monitor.hears(id)) add(member);
    }
  }
  return hosts;
}

Result<std::string> token_from(const wire::ReplyT& reply, Token token) {
  token.expires = WallTime(std::chrono::seconds(reply.expires));
  for (const wire::HostT& host : reply.hosts) {
    GRIDFOLD_ASSIGN(const PublicKey key, election::decode_key(host.key));
    token.hosts.push_back({.key = key, .address = host.address});
  }
  return encode_token(token);
}

void put_page(std::vector<wire::MemberStatusT> members, std::uint32_t from_node, wire::ReplyT& reply) {
  std::size_t bytes = 0;
  for (wire::MemberStatusT& member : members) {
    if (member.id < from_node) continue;
    if (bytes += pack(member).size(); bytes > kMaxPageBytes) {
      reply.next_node = member.id;
      return;
    }
    reply.members.push_back(std::move(member));
  }
}

FleetStatus status_from(const std::vector<wire::MemberStatusT>& members, const Record& record) {
  std::map<NodeId, std::string> names;
  for (const auto& [id, member] : record.members) names[id] = member.name;
  std::map<NodeId, const wire::MemberStatusT*> told;
  for (const wire::MemberStatusT& member : members) {
    const NodeId id{member.id};
    told[id] = &member;
    const bool has_joined_since = id > record.last_id() && record.id_of(member.name) == NodeId{};
    if (has_joined_since) names[id] = member.name;
  }
  FleetStatus status{.cluster = cluster_name(anchor_of(record.recovery_key))};
  const wire::MemberStatusT untold;
  for (const auto& [id, name] : names) {
    const wire::MemberStatusT& member = told.contains(id) ? *told[id] : untold;
    Heartbeat heard = member.heard ? from_wire(*member.heard) : Heartbeat{};
    status.nodes.push_back({name, member.address, member.up, member.voter, std::move(heard.vitals)});
    status.nodes.back().link_fault = member.link_fault;
    if (member.clock_ahead && std::isfinite(*member.clock_ahead))
      status.nodes.back().clock_ahead_s = member.clock_ahead;
    add_recorded(status.nodes.back(), id, record);
    for (const LinkMeasurement& link : heard.links) {
      if (names.contains(link.peer)) status.links.push_back({name, names.at(link.peer), link.round_trip, link.rate});
    }
  }
  return status;
}

}  // namespace gridfold
