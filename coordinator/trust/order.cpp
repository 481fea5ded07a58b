#include "coordinator/trust/order.hpp"

#include <sodium.h>

#include <algorithm>
#include <string_view>

#include "coordinator/election/codec.hpp"
#include "schema/order_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

// Each use of a secret or a signature starts with words of its own, so that none can pass for another.
constexpr std::string_view kSeedLabel = "gridfold signing key";
constexpr std::string_view kOrderLabel = "gridfold order";
constexpr std::string_view kClaimLabel = "gridfold claim";
constexpr std::string_view kAttestationLabel = "gridfold attestation";

constexpr std::size_t kMaxKeptOrderBytes = 512;  // Of one that stays in the record; today they take a third of it.

Bytes labelled(std::string_view label, ByteView text) {
  Bytes bytes(label.begin(), label.end());
  for (const std::uint8_t byte : text) bytes.push_back(byte);
  return bytes;
}

Bytes claim_text(const Member& member, bool replaces) {
  Bytes text = labelled(kClaimLabel, member.key);
  for (const std::uint8_t byte : member.signer) text.push_back(byte);
  text.push_back(replaces ? 1 : 0);
  for (const char letter : member.name) text.push_back(static_cast<std::uint8_t>(letter));
  return text;
}

// A node signs for its first run when it joins.
Bytes attestation_text(const Member& member) {
  const std::string text = fmt::format("{} {} {} {}", kAttestationLabel, std::max<std::uint32_t>(member.incarnation, 1),
                                       member.dial_out_only, member.address);
  return {text.begin(), text.end()};
}

ByteView attestation_of(const Member& member) {
  const auto found = member.extras.find(kAttestation);
  return found != member.extras.end() ? ByteView(found->second) : ByteView();
}

bool is_signature(ByteView signature, ByteView text, const RecordKey& key) {
  return signature.size() == crypto_sign_BYTES &&
         crypto_sign_verify_detached(signature.data(), text.data(), text.size(), key.data()) == 0;
}

}  // namespace

Signer::Signer(const std::array<std::uint8_t, 32>& secret) {
  const Bytes source = labelled(kSeedLabel, secret);
  std::array<std::uint8_t, crypto_sign_SEEDBYTES> seed{};
  crypto_generichash(seed.data(), seed.size(), source.data(), source.size(), nullptr, 0);
  crypto_sign_seed_keypair(key_.data(), secret_.data(), seed.data());
}

// The signature comes last, which keeps the order aligned.
Bytes Signer::sign(const Order& order) const {
  Bytes text = pack(wire::OrderT{.kind = raw(order.kind),
                                 .cluster = raw(order.cluster),
                                 .issuer = raw(order.issuer),
                                 .subject = {order.subject.begin(), order.subject.end()},
                                 .role = raw(order.role),
                                 .number = order.number,
                                 .brief = order.brief});
  for (const std::uint8_t byte : signature_of(labelled(kOrderLabel, text))) text.push_back(byte);
  return text;
}

Bytes Signer::claim_for(const Member& member, bool replaces) const {
  return signature_of(claim_text(member, replaces));
}

Member Signer::attested(Member self) const {
  self.extras[kAttestation] = signature_of(attestation_text(self));
  return self;
}

Bytes Signer::signature_of(ByteView text) const {
  Bytes signature(crypto_sign_BYTES);
  crypto_sign_detached(signature.data(), nullptr, text.data(), text.size(), secret_.data());
  return signature;
}

Bytes digest_of(ByteView bytes) {
  Bytes digest(crypto_generichash_BYTES);
  crypto_generichash(digest.data(), digest.size(), bytes.data(), bytes.size(), nullptr, 0);
  return digest;
}

Result<Order> read_order(ByteView signed_order) {
  if (signed_order.size() <= crypto_sign_BYTES) return fail(Errc::bad_input, "no operator has signed this");
  const ByteView text = signed_order.first(signed_order.size() - crypto_sign_BYTES);
  GRIDFOLD_ASSIGN(auto in, unpack<wire::OrderT>(text, "an operator's order"));
  GRIDFOLD_ASSIGN(const RecordKey subject, election::decode_key(in.subject));
  return Order{Order::Kind{in.kind}, ClusterId{in.cluster}, NodeId{in.issuer}, subject, MemberRole{in.role}, in.number,
               std::move(in.brief)};
}

Result<Order> genuine_order(ByteView signed_order, Order::Kind kind, const Record& record) {
  GRIDFOLD_ASSIGN(Order order, read_order(signed_order));
  const bool has_brief = kind == Order::Kind::job || kind == Order::Kind::deletion || kind == Order::Kind::mandate;
  if (!has_brief && signed_order.size() > kMaxKeptOrderBytes) {
    return fail(Errc::limit, "an operator's order is too long");
  }
  const RecordKey* key = &record.recovery_key;
  if (order.issuer != kRecoveryIssuer) {
    const Member* issuer = record.find(order.issuer);
    if (issuer == nullptr) return fail(Errc::unknown_name, "this is signed by an unknown node");
    if (!issuer->operates()) return fail(Errc::bad_input, "this is signed by {}, which is no operator", issuer->name);
    key = &issuer->signer;
  }
  if (order.kind != kind || order.cluster != record.cluster || !is_signed_by(*key, signed_order)) {
    return fail(Errc::bad_input, "the signature is not that of an operator of this cluster");
  }
  return order;
}

bool is_signed_by(const RecordKey& key, ByteView signed_order) {
  const ByteView text = signed_order.first(signed_order.size() - crypto_sign_BYTES);
  return is_signature(signed_order.last(crypto_sign_BYTES), labelled(kOrderLabel, text), key);
}

bool is_claimed_by(const RecordKey& guest, const Member& member) {
  return is_signature(member.claim, claim_text(member, member.replaces != NodeId{}), guest);
}

bool is_attested(const Member& member, const Member* vetted) {
  const Bytes text = attestation_text(member);
  const bool is_known = vetted != nullptr && vetted->signer == member.signer && attestation_text(*vetted) == text &&
                        std::ranges::equal(attestation_of(*vetted), attestation_of(member));
  return is_known || is_signature(attestation_of(member), text, member.signer);
}

}  // namespace gridfold
