#include "agent/net/keys.hpp"

#include <sodium.h>

namespace gridfold {

KeyPair KeyPair::generate() {
  SecretKey secret;
  randombytes_buf(secret.data(), secret.size());
  return from_secret(secret);
}

KeyPair KeyPair::from_secret(const SecretKey& secret) {
  KeyPair pair{.secret_key = secret};
  crypto_scalarmult_base(pair.public_key.data(), secret.data());
  return pair;
}

}  // namespace gridfold
