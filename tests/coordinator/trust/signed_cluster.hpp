// A cluster record with real signatures, and every secret behind them.
#pragma once

#include <string>

#include "coordinator/trust/trust.hpp"

namespace gridfold::test {

struct SignedCluster {
  static constexpr NodeId kOperator{1};
  static constexpr NodeId kMember{2};
  static constexpr NodeId kThief{3};   // A member too.
  static constexpr NodeId kDeputy{4};  // An operator.

  SignedCluster() {
    add(record, kRecoveryIssuer, MemberRole::operator_node);
    add(record, kOperator, MemberRole::member);
    add(record, kOperator, MemberRole::member);
    add(record, kOperator, MemberRole::operator_node);
    for (auto& [id, member] : record.members) member.incarnation = 1;
  }

  static Signer signer(NodeId node) { return Signer({1, static_cast<std::uint8_t>(raw(node))}); }
  static Signer guest(NodeId node) { return Signer({2, static_cast<std::uint8_t>(raw(node))}); }

  static Bytes sign(NodeId issuer, Order order) {
    order.cluster = ClusterId{7};
    order.issuer = issuer;
    return signer(issuer).sign(order);
  }

  static Member newcomer(NodeId id, NodeId inviter, MemberRole role) {
    Member member{.name = "n" + std::to_string(raw(id)),
                  .key = {static_cast<std::uint8_t>(raw(id))},
                  .address = "a:1",
                  .role = role,
                  .signer = signer(id).key(),
                  .grant = sign(inviter, {.kind = Order::Kind::invite, .subject = guest(id).key(), .role = role})};
    member.claim = guest(id).claim_for(member, false);
    return signer(id).attested(member);
  }

  static Member& add(Record& to, NodeId inviter, MemberRole role) {
    const NodeId id{raw(to.last_id()) + 1};
    return to.members[id] = newcomer(id, inviter, role);
  }

  [[nodiscard]] Bytes revocation(NodeId issuer, NodeId node) const {
    return sign(issuer,
                {.kind = Order::Kind::remove, .subject = record.find(node)->key, .number = raw(record.last_id())});
  }

  static void remove(Record& from, NodeId node, const Bytes& order) {
    (from.former[node] = from.members.extract(node).mapped()).removal = order;
  }

  [[nodiscard]] Trust trust_of(NodeId node) const { return {node, signer(node), record, {}}; }

  Record record{.cluster = ClusterId{7}, .voters = {kOperator}, .recovery_key = signer(kRecoveryIssuer).key()};
};

}  // namespace gridfold::test
