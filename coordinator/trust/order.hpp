// What operators and invitations sign, with Ed25519. Signed bytes are passed on unchanged, so that a node can check
// and forward an order with fields that it does not know.
#pragma once

#include <array>
#include <cstdint>

#include "coordinator/election/record.hpp"
#include "schema/result.hpp"

namespace gridfold {

inline constexpr NodeId kRecoveryIssuer{0};       // Stands for the recovery key.
inline constexpr std::uint32_t kAttestation = 1;  // Among a member's extras; see `Signer::attested`.

struct Order {
  // These numbers cross the network: add at the end.
  enum class Kind : std::uint8_t {
    invite,    // Whoever can sign as `subject` may enrol one node with `role`; see `invited_name`.
    remove,    // The node with the key `subject` is out, and so is any that it invited with an id above `number`.
               // With a `brief`, it withdraws the open invitations for that name instead.
    recover,   // The epoch `number` begins.
    job,       // The stage `number` may run `brief`.
    deletion,  // The record lists the deletion `brief` under `number`.
    copy,      // Of any member: a snapshot with the hash `subject` is its own, on the terms `brief`.
    mandate,   // A member may own the job `number`, on the terms `brief`.
    cancel,    // The job `number` is to end.
  };

  Kind kind{};
  ClusterId cluster{};
  NodeId issuer{};
  RecordKey subject{};
  MemberRole role = MemberRole::member;
  std::uint64_t number = 0;
  Bytes brief;
};

// The only name that an invitation is for, or empty for any. One with a name replaces a node only if `number` is 1.
[[nodiscard]] inline std::string invited_name(const Order& grant) { return {grant.brief.begin(), grant.brief.end()}; }
[[nodiscard]] inline bool may_replace(const Order& grant, std::string_view name) {
  return grant.brief.empty() || (grant.number == 1 && invited_name(grant) == name);
}

// The signing key that is derived from a node's, a guest's or the recovery secret.
class Signer {
 public:
  explicit Signer(const std::array<std::uint8_t, 32>& secret);

  [[nodiscard]] const RecordKey& key() const { return key_; }
  [[nodiscard]] Bytes sign(const Order& order) const;

  // A guest's word that its invitation is for this name and these keys.
  [[nodiscard]] Bytes claim_for(const Member& member, bool replaces) const;

  // `self` with its own signature of how it is dialled and of its incarnation. If others could write those, one forged
  // record would scatter the fleet or stop every agent, and no revocation would bring them back.
  [[nodiscard]] Member attested(Member self) const;

 private:
  [[nodiscard]] Bytes signature_of(ByteView text) const;

  RecordKey key_{};
  std::array<std::uint8_t, 64> secret_{};
};

[[nodiscard]] Bytes digest_of(ByteView bytes);  // A cryptographic hash.

[[nodiscard]] Result<Order> read_order(ByteView signed_order);  // Checks no signature.

// The order, where it is of this kind and cluster, and signed by the recovery key or by one who is or was an operator.
// Errc::unknown_name where the record has no such issuer.
[[nodiscard]] Result<Order> genuine_order(ByteView signed_order, Order::Kind kind, const Record& record);

[[nodiscard]] bool is_signed_by(const RecordKey& key, ByteView signed_order);  // One that `read_order` has read.
[[nodiscard]] bool is_claimed_by(const RecordKey& guest, const Member& member);

// At once where `member` says the same as `vetted`, an earlier entry that has passed.
[[nodiscard]] bool is_attested(const Member& member, const Member* vetted = nullptr);

}  // namespace gridfold
