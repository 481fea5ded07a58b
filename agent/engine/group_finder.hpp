// Finds or adds the group of each segment of a block, by the words of its keys.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agent/engine/hash_index.hpp"

namespace gridfold::engine {

// Every key is one word: a number as as_words makes it, or the number of a text. NULL is 0.
struct KeyWords {
  std::vector<std::int64_t> of_group;
  const std::int64_t* of_segment = nullptr;
};

class GroupFinder {
 public:
  // Fills in a group for each of `counts`: any group where the count is 0, which not all are. New groups are appended
  // to `keys`. Between calls, `keys` may gain a last word that is 0 for all the groups so far.
  void find(std::span<KeyWords> keys, std::span<const std::int64_t> counts, std::uint32_t* groups);

  [[nodiscard]] std::uint32_t size() const { return index_.size(); }
  [[nodiscard]] bool is_ascending() const { return ascending_; }  // Whether the groups' words came in order.
  [[nodiscard]] std::uint64_t memory_bytes() const { return index_.memory_bytes(); }

 private:
  template <class Keys>
  friend class BlockSearch;

  HashIndex index_;
  std::uint32_t expected_ = 0;  // The group after the latest that was found.
  std::uint32_t greatest_ = 0;
  bool ascending_ = true;
};

}  // namespace gridfold::engine
