// The size and the checksum of a stored result, by which damage on its owner's card is noticed.
#pragma once

#include <xxhash.h>

#include <cstdint>
#include <memory>
#include <new>

namespace gridfold {

class ResultTally {
 public:
  ResultTally() {
    if (!state_) throw std::bad_alloc();
    XXH3_64bits_reset(state_.get());
  }

  void add(const void* data, std::size_t size) {
    XXH3_64bits_update(state_.get(), data, size);
    bytes_ += size;
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t hash() const { return XXH3_64bits_digest(state_.get()); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(), XXH3_freeState};
  std::uint64_t bytes_ = 0;
};

}  // namespace gridfold
