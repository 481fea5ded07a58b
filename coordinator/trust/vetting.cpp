#include "coordinator/trust/vetting.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>

namespace gridfold {
namespace {

auto identity_of(const Member& member) {
  return std::tie(member.name, member.key, member.role, member.replaces, member.signer, member.grant, member.claim);
}

Result<> vet_admission(NodeId id, const Member& member, const Record& record) {
  GRIDFOLD_ASSIGN(const Order grant, genuine_order(member.grant, Order::Kind::invite, record));
  const bool oversteps = member.replaces != NodeId{} && !may_replace(grant, member.name);
  if (grant.issuer >= id || grant.role != member.role || oversteps || !is_claimed_by(grant.subject, member)) {
    return fail(Errc::conflict, "no operator has invited {}", member.name);
  }
  return {};
}

// In the order of ids, so that each inviter has been vetted before those that it invited.
Result<> vet_admissions(const Record& held, const Record& offered, NodeId proven) {
  if (offered.last_id() < proven) return fail(Errc::conflict, "a node is left out");
  std::set<RecordKey> guests;
  std::set<RecordKey> keys;
  bool is_known_so_far = true;
  for (NodeId id{1}; id <= offered.last_id(); id = NodeId{raw(id) + 1}) {
    const Member* member = offered.find(id);
    if (member == nullptr) return fail(Errc::conflict, "a node is left out");
    const Member* known = held.find(id);
    is_known_so_far = is_known_so_far && known != nullptr && identity_of(*known) == identity_of(*member);
    if (!is_known_so_far && id <= proven) return fail(Errc::conflict, "{} is not as it joined", member->name);
    if (!is_known_so_far) GRIDFOLD_TRY(vet_admission(id, *member, offered));
    GRIDFOLD_ASSIGN(const Order grant, read_order(member->grant));
    if (!guests.insert(grant.subject).second || !keys.insert(member->key).second) {
      return fail(Errc::conflict, "{} has another node's invitation or key", member->name);
    }
    const auto replaced = offered.former.find(member->replaces);
    const bool is_successor = replaced != offered.former.end() && replaced->first < id &&
                              replaced->second.name == member->name && replaced->second.role == member->role;
    if (member->replaces != NodeId{} && !is_successor) return fail(Errc::conflict, "{} replaces nobody", member->name);
  }
  return {};
}

Result<> vet_attestations(const Record& held, const Record& offered) {
  for (const auto& [id, member] : offered.members) {
    const auto known = held.members.find(id);
    if (!is_attested(member, known != held.members.end() ? &known->second : nullptr)) {
      return fail(Errc::conflict, "{} has not signed its address and incarnation", member.name);
    }
  }
  return {};
}

Result<> vet_removals(const Record& held, const Record& offered) {
  const Cutoffs cutoffs = recorded_cutoffs(offered);
  const std::set<NodeId> voided = void_admissions(offered, cutoffs);
  for (const auto& [id, member] : offered.former) {
    if (!cutoffs.contains(id) && !voided.contains(id)) {
      return fail(Errc::conflict, "no operator has removed {}", member.name);
    }
    const auto known = held.former.find(id);
    if (member.removal.empty() || (known != held.former.end() && known->second == member)) continue;
    GRIDFOLD_ASSIGN(const Order order, genuine_order(member.removal, Order::Kind::remove, offered));
    if (order.subject != member.key) return fail(Errc::conflict, "no operator has removed {}", member.name);
  }
  return {};
}

}  // namespace

Cutoffs recorded_cutoffs(const Record& record) {
  Cutoffs cutoffs;
  for (const auto* nodes : {&record.members, &record.former}) {
    for (const auto& [id, member] : *nodes) {
      if (member.replaces != NodeId{}) cutoffs.try_emplace(member.replaces, id);
    }
  }
  for (const auto& [id, member] : record.former) {
    if (const auto order = read_order(member.removal)) cutoffs[id] = NodeId{static_cast<std::uint32_t>(order->number)};
  }
  return cutoffs;
}

std::set<NodeId> void_admissions(const Record& record, Cutoffs cutoffs) {
  std::set<NodeId> voided;
  if (cutoffs.empty()) return voided;
  for (NodeId id{1}; const Member* member = record.find(id); id = NodeId{raw(id) + 1}) {
    const Result<Order> grant = read_order(member->grant);
    const auto cutoff = grant ? cutoffs.find(grant->issuer) : cutoffs.end();
    if (cutoff == cutoffs.end() || id <= cutoff->second) continue;
    voided.insert(id);
    cutoffs[id] = NodeId{};
  }
  return voided;
}

Result<> vet_record(const Record& held, const Record& offered, NodeId proven) {
  if (offered.cluster != held.cluster || offered.recovery_key != held.recovery_key) {
    return fail(Errc::conflict, "it is of another cluster");
  }
  if (epoch_of(offered.stamp.term) != epoch_of(held.stamp.term)) {
    proven = NodeId{};
  } else if (offered.recovery != held.recovery) {
    return fail(Errc::conflict, "no operator has ordered its recovery");
  }
  std::set<std::string_view> names;
  for (const auto& [id, member] : offered.members) names.insert(member.name);
  const bool is_numbered = !offered.members.contains(NodeId{}) && !offered.former.contains(NodeId{}) &&
                           offered.members.size() + offered.former.size() == raw(offered.last_id());
  if (!is_numbered || names.size() != offered.members.size()) return fail(Errc::conflict, "its nodes are muddled");
  GRIDFOLD_TRY(vet_admissions(held, offered, proven));
  GRIDFOLD_TRY(vet_attestations(held, offered));
  if (epoch_of(offered.stamp.term) != epoch_of(held.stamp.term)) {
    GRIDFOLD_ASSIGN(const Order order, genuine_order(offered.recovery, Order::Kind::recover, offered));
    if (order.number != epoch_of(offered.stamp.term)) return fail(Errc::conflict, "its recovery is an old one");
  }
  return vet_removals(held, offered);
}

}  // namespace gridfold
