// Curve25519 keys.
#pragma once

#include <array>
#include <cstdint>

namespace gridfold {

using PublicKey = std::array<std::uint8_t, 32>;
using SecretKey = std::array<std::uint8_t, 32>;

struct KeyPair {
  PublicKey public_key{};
  SecretKey secret_key{};

  [[nodiscard]] static KeyPair generate();
  [[nodiscard]] static KeyPair from_secret(const SecretKey& secret);
};

}  // namespace gridfold
