// Whom one node believes: the record's operators, less all that it has ever known to be revoked.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "coordinator/election/codec.hpp"
#include "coordinator/trust/order.hpp"

namespace gridfold {

class Trust {
 public:
  // `record` is the node's own, and outlives this.
  Trust(NodeId self, const Signer& signer, const Record& record, election::Standing standing);

  [[nodiscard]] NodeId self() const { return self_; }
  [[nodiscard]] const Record& record() const { return record_; }

  // To be stored with the record, and after `take_revocation`.
  [[nodiscard]] election::Standing& standing() { return standing_; }

  [[nodiscard]] Result<> vet(const Record& offered) const;
  void note_record();  // After each change.

  // A revocation holds from here on, whatever the coordinator records. False where it is known already.
  [[nodiscard]] Result<bool> take_revocation(const Bytes& signed_order);

  // The revocations of nodes that the record still has as members.
  [[nodiscard]] std::map<NodeId, Bytes> unrecorded_revocations() const;

  [[nodiscard]] bool admits(NodeId node) const { return record_.members.contains(node) && !barred_.contains(node); }

  // As `genuine_order`, and the issuer must still be admitted.
  [[nodiscard]] Result<Order> authorised(ByteView signed_order, Order::Kind kind) const;

  // Fills in the cluster and the issuer, which is this node unless the recovery key is given.
  [[nodiscard]] Bytes sign(Order order, const std::optional<Signer>& recovery = std::nullopt) const;
  [[nodiscard]] const Signer& signer() const { return signer_; }

  // Why this node may not `deed`, such as "query the fleet", if it may not.
  [[nodiscard]] Result<> check_operates(std::string_view deed) const;

 private:
  bool remember(const Bytes& signed_order);
  void find_barred();

  NodeId self_;
  Signer signer_;
  const Record& record_;
  election::Standing standing_;
  std::uint64_t epoch_;
  std::map<RecordKey, std::size_t> revoked_;  // Into `standing_.revocations`.
  std::set<NodeId> barred_;
};

}  // namespace gridfold
