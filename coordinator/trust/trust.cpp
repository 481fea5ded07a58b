#include "coordinator/trust/trust.hpp"

#include <algorithm>
#include <utility>

#include "coordinator/trust/vetting.hpp"
#include "schema/text.hpp"

namespace gridfold {
Trust::Trust(NodeId self, const Signer& signer, const Record& record, election::Standing standing)
    : self_(self),
      signer_(signer),
      record_(record),
      standing_(std::move(standing)),
      epoch_(epoch_of(record.stamp.term)) {
  for (const Bytes& order : std::exchange(standing_.revocations, {})) remember(order);
  find_barred();
  note_record();
}

Result<> Trust::vet(const Record& offered) const {
  GRIDFOLD_TRY(vet_record(record_, offered, standing_.proven));
  const auto own = offered.members.find(self_);
  if (own == offered.members.end() || own->second.key != record_.members.at(self_).key) {
    return fail(Errc::conflict, "it leaves this node out");
  }
  if (epoch_of(offered.stamp.term) == epoch_) return {};
  GRIDFOLD_ASSIGN(const Order recovery, read_order(offered.recovery));
  if (barred_.contains(recovery.issuer)) return fail(Errc::conflict, "a revoked node has ordered its recovery");
  return {};
}

void Trust::note_record() {
  if (std::exchange(epoch_, epoch_of(record_.stamp.term)) != epoch_of(record_.stamp.term)) standing_.proven = {};
  standing_.proven = std::max(standing_.proven, self_);
  for (const auto& [id, member] : record_.members) {
    if (member.incarnation > 0) standing_.proven = std::max(standing_.proven, id);
  }
  for (const auto& [id, member] : record_.former) {
    if (member.incarnation > 0) standing_.proven = std::max(standing_.proven, id);
    const Result<Order> order = read_order(member.removal);
    if (order && !barred_.contains(order->issuer)) remember(member.removal);
  }
  find_barred();
}

Result<bool> Trust::take_revocation(const Bytes& signed_order) {
  GRIDFOLD_ASSIGN(const Order order, authorised(signed_order, Order::Kind::remove));
  const bool is_member = record_.id_of(order.subject) != NodeId{};
  if (!is_member || order.subject == record_.members.at(self_).key || !remember(signed_order)) return false;
  find_barred();
  return true;
}

std::map<NodeId, Bytes> Trust::unrecorded_revocations() const {
  std::map<NodeId, Bytes> orders;
  for (const NodeId id : barred_) {
    const auto member = record_.members.find(id);
    const auto order = member == record_.members.end() ? revoked_.end() : revoked_.find(member->second.key);
    if (order != revoked_.end()) orders[id] = standing_.revocations[order->second];
  }
  return orders;
}

Result<Order> Trust::authorised(ByteView signed_order, Order::Kind kind) const {
  GRIDFOLD_ASSIGN(Order order, genuine_order(signed_order, kind, record_));
  if (order.issuer != kRecoveryIssuer && !admits(order.issuer)) {
    return fail(Errc::bad_input, "this is signed by {}, which has been removed", record_.find(order.issuer)->name);
  }
  return order;
}

Bytes Trust::sign(Order order, const std::optional<Signer>& recovery) const {
  order.cluster = record_.cluster;
  order.issuer = recovery ? kRecoveryIssuer : self_;
  return recovery.value_or(signer_).sign(order);
}

Result<> Trust::check_operates(std::string_view deed) const {
  const Member& own = record_.members.at(self_);
  if (own.operates()) return {};
  std::vector<std::string> operators;
  for (const auto& [id, member] : record_.members) {
    if (member.operates() && admits(id)) operators.push_back(member.name);
  }
  return fail(Errc::bad_input, "{} is a member, and only an operator may {}; that is {}", own.name, deed,
              operators.empty() ? "none, until one is invited with --recovery-key" : format_list(operators));
}

bool Trust::remember(const Bytes& signed_order) {
  const Result<Order> order = read_order(signed_order);
  if (!order) return false;
  if (!revoked_.try_emplace(order->subject, standing_.revocations.size()).second) return false;
  standing_.revocations.push_back(signed_order);
  return true;
}

// The revocation that this node saw first sets the cutoff, so that no later one can loosen it.
void Trust::find_barred() {
  Cutoffs cutoffs = recorded_cutoffs(record_);
  for (NodeId id{1}; const Member* member = record_.find(id); id = NodeId{raw(id) + 1}) {
    const auto revoked = revoked_.find(member->key);
    if (revoked == revoked_.end()) continue;
    cutoffs[id] = NodeId{static_cast<std::uint32_t>(read_order(standing_.revocations[revoked->second])->number)};
  }
  barred_ = void_admissions(record_, cutoffs);
  for (const auto& [id, cutoff] : cutoffs) barred_.insert(id);
}

}  // namespace gridfold
