// The keys of one connection through a relay, which can neither read, change nor replay what it carries.
//
// Each end sends a fresh public key. The keys for the two directions hash what those agree on with what the members'
// own keys agree on, so only the two members can compute them, and not again later.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "agent/net/keys.hpp"
#include "schema/units.hpp"

namespace gridfold::net {

enum class TunnelEnd : std::uint8_t { caller, answerer };

class Tunnel {
 public:
  explicit Tunnel(TunnelEnd end) : end_(end), fresh_(KeyPair::generate()) {}

  [[nodiscard]] Bytes greeting() const { return {fresh_.public_key.begin(), fresh_.public_key.end()}; }

  // False for a malformed or a second greeting. A forged one shows only in that nothing opens.
  [[nodiscard]] bool take_greeting(ByteView greeting, const KeyPair& own, const PublicKey& peer);
  [[nodiscard]] bool has_keys() const { return keys_.has_value(); }

  [[nodiscard]] Bytes seal(ByteView frame);  // Needs `has_keys`.
  // Nullopt unless the peer sealed it for this tunnel, and after all that was opened before.
  [[nodiscard]] std::optional<Bytes> open(ByteView sealed);

 private:
  struct Keys {
    SecretKey in{};
    SecretKey out{};
  };

  [[nodiscard]] std::optional<Keys> agree(const KeyPair& own, const PublicKey& peer) const;

  TunnelEnd end_;
  KeyPair fresh_;
  std::optional<Keys> keys_;
  std::uint64_t last_sealed_ = 0;
  std::uint64_t last_opened_ = 0;
};

}  // namespace gridfold::net
