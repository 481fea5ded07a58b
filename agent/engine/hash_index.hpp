// Numbers distinct keys from 0 as they first appear. The caller keeps the keys, in whatever form suits it.
#pragma once

#include <algorithm>
#include <bit>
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
    if (slot.number != kFree) return slot.number;
    slot = {hash, size_};
    hashed_ = size_ + 1;
    return size_++;
  }

  // The next number, for a key that is known to be new. Keys that come in order are thus never hashed. Before any
  // search, `catch_up` must follow, with the hash of each number.
  [[nodiscard]] std::uint32_t add_new() { return size_++; }
  template <class HashOf>
  void catch_up(const HashOf& hash_of) {
    if (size_ >= most_) grow();
    for (; hashed_ < size_; ++hashed_) place({hash_of(hashed_), hashed_});
  }

  // Some key's number, and nearly always that of the key with `hash` if there is one. It takes no branch.
  [[nodiscard]] std::uint32_t guess(std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    const std::uint32_t at = hash + (slots_[hash & mask].hash != hash ? 1 : 0);
    return std::min(slots_[at & mask].number, size_ - 1);
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }

  // What it takes once it has caught up.
  [[nodiscard]] std::uint64_t memory_bytes() const { return size_ == 0 ? 0 : slots_for(size_) * sizeof(Slot); }

 private:
  static constexpr std::uint32_t kFree = ~0U;
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kFree;
  };

  // While it fits the cache, a sparse table saves wrong branches.
  static constexpr std::uint64_t kSparseSlots = 16'384;
  static constexpr std::uint64_t kSparseness = 16;
  static constexpr std::uint64_t kFewestSlots = 256;
  static std::uint64_t slots_for(std::uint64_t keys) {
    return std::bit_ceil(std::max(2 * keys, std::clamp(kSparseness * keys, kFewestSlots, kSparseSlots)));
  }

  template <class Stop>
  Slot& probe(std::uint32_t hash, const Stop& stop) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    while (slots_[at].number != kFree && !stop(slots_[at])) at = (at + 1) & mask;
    return slots_[at];
  }

  void place(const Slot& slot) {
    probe(slot.hash, [](const Slot&) { return false; }) = slot;
  }

  [[gnu::noinline]] void grow() {
    const std::uint64_t slots = slots_for(size_ + 1);
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(static_cast<std::size_t>(slots)))) {
      if (old.number != kFree) place(old);
    }
    most_ = static_cast<std::uint32_t>(slots / (slots < kSparseSlots ? kSparseness : 2));
  }

  std::vector<Slot> slots_;
  std::uint32_t most_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t hashed_ = 0;
};

}  // namespace gridfold::engine
