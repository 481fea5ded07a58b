#include "agent/node/desk/roster.hpp"

#include <algorithm>
#include <tuple>

namespace gridfold {

Roster Roster::of(const Record& record, NodeId self, const std::set<NodeId>& up) {
  Roster roster;
  for (const auto& [id, member] : record.members) {
    roster.nodes.push_back({member.name, member.role, record.voters.contains(id), member.metered, member.cloned,
                            id == self || up.contains(id)});
    if (id == self) roster.self = roster.nodes.back();
  }
  return roster;
}

// An operator can own any job, and sees no rows that it could not ask for.
Result<RosterNode> Roster::choose_owner() const {
  const auto rank = [this](const RosterNode& node) {
    return std::tuple(node.voter, node.role != MemberRole::member, node.up && !node.cloned, node.name == self.name);
  };
  const RosterNode& best = *std::ranges::max_element(nodes, {}, rank);
  if (best.voter && best.up && !best.cloned) return best;
  return fail(Errc::missing_node, "no {} is up to own the job; see gridfold status",
              best.role == MemberRole::member ? "voter" : "operator that votes");
}

std::vector<std::string> Roster::witnesses_against(const std::string& owner) const {
  const auto found = std::ranges::find(nodes, owner, &RosterNode::name);
  if (found == nodes.end() || found->role != MemberRole::member || self.role == MemberRole::member) return {};
  std::vector<std::string> witnesses;
  for (const RosterNode& node : nodes) {
    if (node.name != owner && node.role != MemberRole::client) witnesses.push_back(node.name);
  }
  return witnesses;
}

Roster::Call Roster::call(bool (*is_wanted)(const RosterNode&), bool with_metered) const {
  Call call;
  for (const RosterNode& node : nodes) {
    const bool is_self = node.name == self.name;
    if (!is_wanted(node) || (self.role == MemberRole::member && !is_self)) continue;
    (is_self || (node.up && (with_metered || !node.metered)) ? call.asked : call.spared).push_back(node.name);
  }
  return call;
}

}  // namespace gridfold
