// Gives each distinct combination of keys a group number.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agent/engine/columns.hpp"
#include "agent/engine/group_finder.hpp"
#include "agent/engine/segments.hpp"
#include "schema/result.hpp"

namespace gridfold::engine {

// Of one fold: rows or groups, and the text of one column. Both keep 32-bit indexes safe where no memory cap does.
inline constexpr std::uint32_t kMaxHeldRows = 1U << 30;
inline constexpr std::uint32_t kMaxHeldTextBytes = 1U << 30;

[[nodiscard]] Result<> check_held(std::size_t rows, std::size_t text_bytes);

class GroupTable {
 public:
  explicit GroupTable(std::span<const Type> key_types);

  struct Assignment {
    Segments segments;
    const std::uint32_t* groups = nullptr;  // For each segment. One with no row of the mask gets any group.
    const std::int64_t* counts = nullptr;   // For each segment, its rows in the mask.
  };

  // Finds or adds the groups of a block's rows, of which `mask` names at least one. Lasts until the next call.
  [[nodiscard]] Result<Assignment> assign(std::span<const Vector* const> keys, std::uint32_t rows, Mask mask);

  [[nodiscard]] std::uint32_t size() const { return finder_.size(); }

  // Appends a column for each key.
  void append_keys(RowNumbers groups, Batch& out) const;

  // All the groups, in the order of their keys.
  [[nodiscard]] std::vector<std::uint32_t> sorted_groups() const;

  [[nodiscard]] std::uint64_t memory_bytes() const;

 private:
  struct Key {
    Type type = Type::integer;
    Lanes<std::int64_t> gathered;
    Vector converted;
    Texts texts;
    HashIndex text_index;
    std::uint32_t greatest_text = 0;
    bool texts_ascend = true;
  };

  static std::uint32_t intern(Key& key, std::string_view text);
  static void intern_rows(Key& key, const Vector& values, const std::int64_t* counts, std::int64_t* words);
  void gather(std::size_t index, const Vector& values, const Segments& segments, const std::int64_t* counts);
  [[nodiscard]] bool is_null(std::size_t key, std::uint32_t group) const;

  std::vector<Key> keys_;
  std::vector<KeyWords> key_words_;  // And last, a word with a bit for each key that is NULL.
  bool any_null_ = false;            // Until one comes, that word is neither kept nor compared.
  GroupFinder finder_;

  // For the block at hand.
  Lanes<std::int64_t> null_bits_;
  std::vector<const Vector*> words_;
  Lanes<std::uint32_t> ends_;
  Lanes<std::uint32_t> groups_;
  Reducer reducer_;
};

}  // namespace gridfold::engine
