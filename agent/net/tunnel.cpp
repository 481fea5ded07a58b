#include "agent/net/tunnel.hpp"

#include <flatbuffers/base.h>
#include <sodium.h>

#include <algorithm>
#include <cassert>

namespace gridfold::net {
namespace {

// A sealed frame is its number, little-endian, and then its secret box. The number is the nonce.
constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);
constexpr std::size_t kSealBytes = kNumberBytes + crypto_secretbox_MACBYTES;

struct Nonce {
  alignas(std::uint64_t) std::array<std::uint8_t, crypto_secretbox_NONCEBYTES> bytes{};
};

SecretKey hash_together(const SecretKey& lasting, const SecretKey& fresh) {
  SecretKey key;
  crypto_generichash(key.data(), key.size(), fresh.data(), fresh.size(), lasting.data(), lasting.size());
  return key;
}

}  // namespace

std::optional<Tunnel::Keys> Tunnel::agree(const KeyPair& own, const PublicKey& peer) const {
  const auto exchange = end_ == TunnelEnd::caller ? crypto_kx_client_session_keys : crypto_kx_server_session_keys;
  Keys keys;
  if (exchange(keys.in.data(), keys.out.data(), own.public_key.data(), own.secret_key.data(), peer.data()) != 0) {
    return std::nullopt;
  }
  return keys;
}

bool Tunnel::take_greeting(ByteView greeting, const KeyPair& own, const PublicKey& peer) {
  PublicKey theirs;
  if (keys_ || greeting.size() != theirs.size()) return false;
  std::ranges::copy(greeting, theirs.begin());
  const std::optional<Keys> lasting = agree(own, peer);
  const std::optional<Keys> fresh = agree(fresh_, theirs);
  if (!lasting || !fresh) return false;
  keys_ = Keys{hash_together(lasting->in, fresh->in), hash_together(lasting->out, fresh->out)};
  sodium_memzero(fresh_.secret_key.data(), fresh_.secret_key.size());
  return true;
}

Bytes Tunnel::seal(ByteView frame) {
  assert(keys_);
  Nonce nonce;
  flatbuffers::WriteScalar(nonce.bytes.data(), ++last_sealed_);
  Bytes sealed(kSealBytes + frame.size());
  std::copy_n(nonce.bytes.begin(), kNumberBytes, sealed.begin());
  crypto_secretbox_easy(&sealed[kNumberBytes], frame.data(), frame.size(), nonce.bytes.data(), keys_->out.data());
  return sealed;
}

std::optional<Bytes> Tunnel::open(ByteView sealed) {
  if (!keys_ || sealed.size() <= kSealBytes) return std::nullopt;
  Nonce nonce;
  std::copy_n(sealed.begin(), kNumberBytes, nonce.bytes.begin());
  const auto number = flatbuffers::ReadScalar<std::uint64_t>(nonce.bytes.data());
  const ByteView box = sealed.subspan(kNumberBytes);
  Bytes frame(sealed.size() - kSealBytes);
  if (number <= last_opened_ ||
      crypto_secretbox_open_easy(frame.data(), box.data(), box.size(), nonce.bytes.data(), keys_->in.data()) != 0) {
    return std::nullopt;
  }
  last_opened_ = number;
  return frame;
}

}  // namespace gridfold::net
