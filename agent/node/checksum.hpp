// Four bytes at the end of a file or token that show whether it is whole.
#pragma once

#include <xxhash.h>

#include <algorithm>
#include <optional>

#include "schema/units.hpp"

namespace gridfold {

[[nodiscard]] inline Bytes with_checksum(Bytes bytes) {
  XXH32_canonical_t sum;
  XXH32_canonicalFromHash(&sum, XXH32(bytes.data(), bytes.size(), 0));
  for (const std::uint8_t byte : sum.digest) bytes.push_back(byte);
  return bytes;
}

// What `with_checksum` was given, or nullopt where it has been changed since.
[[nodiscard]] inline std::optional<Bytes> without_checksum(const Bytes& checked) {
  Bytes bytes = checked;
  bytes.resize(bytes.size() - std::min(bytes.size(), sizeof(XXH32_canonical_t)));
  return with_checksum(bytes) == checked ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace gridfold
