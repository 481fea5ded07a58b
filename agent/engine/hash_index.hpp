// Numbers distinct keys from 0 as they first appear. The caller keeps the keys, in whatever form suits it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace gridfold::engine {

class HashIndex {
 public:
  // The number of the key with `hash` that `is_same` accepts; where there is none, the next number.
  template <class IsSame>
  [[nodiscard]] std::uint32_t find_or_add(std::uint32_t hash, const IsSame& is_same) {
    if (size_ >= most_) grow();
    Slot& slot = probe(hash, [&](const Slot& taken) { return taken.hash == hash && is_same(taken.number); });
    if (slot.number == kFree) slot = {hash, size_++};
    return slot.number;
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint64_t memory_bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  static constexpr std::uint32_t kFree = ~0U;
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kFree;
  };

  template <class Stop>
  Slot& probe(std::uint32_t hash, const Stop& stop) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    while (slots_[at].number != kFree && !stop(slots_[at])) at = (at + 1) & mask;
    return slots_[at];
  }

  [[gnu::noinline]] void grow() {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 256 : 2 * slots_.size()))) {
      if (old.number != kFree) probe(old.hash, [](const Slot&) { return false; }) = old;
    }
    constexpr std::size_t kSparseSlots = 16'384;  // While it fits the cache, a sparse table saves wrong branches.
    most_ = slots_.size() / (slots_.size() < kSparseSlots ? 16 : 2);
  }

  std::vector<Slot> slots_;
  std::size_t most_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace gridfold::engine
