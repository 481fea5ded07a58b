// Counts words: runs of bytes between spaces, tabs, line ends and form feeds, as in Hadoop's example.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/engine/hash_index.hpp"

namespace gridfold {

struct WordCount {
  std::string_view word;
  std::uint64_t count = 0;
};

class WordTable {
 public:
  // `text` ends where a word does, and is used up as scratch space. Byte order marks in it are ignored.
  void add_text(std::string& text);
  void add(std::string_view word, std::uint64_t count);

  // In no order. The words last until the table changes.
  [[nodiscard]] std::vector<WordCount> entries() const;
  [[nodiscard]] std::uint64_t memory_bytes() const;

 private:
  // Nearly every word fits in two machine words: its bytes, zeros, and its length last. Those compare with no loop.
  using ShortWord = std::array<std::uint64_t, 2>;
  static constexpr std::size_t kMaxShortBytes = sizeof(ShortWord) - 1;

  // `bytes` can be read for sizeof(ShortWord), whatever `size` is.
  static ShortWord short_word(const char* bytes, std::size_t size);

  static std::uint32_t hash_of(const ShortWord& word);
  void add_short(const ShortWord& word, std::uint64_t count);
  void add_shorts(std::span<const ShortWord> words);

  struct ShortCount {
    ShortWord word;
    std::uint64_t count;

    [[nodiscard]] bool is(const ShortWord& other) const { return ((word[0] ^ other[0]) | (word[1] ^ other[1])) == 0; }
  };
  struct Hash : std::hash<std::string_view> {
    using is_avalanching = void;
    using is_transparent = void;
  };

  engine::HashIndex short_index_;
  std::vector<ShortCount> short_;  // As they first came, which keeps the frequent ones together in the cache.
  boost::unordered_flat_map<std::string, std::uint64_t, Hash, std::equal_to<>> long_;
  std::uint64_t long_bytes_ = 0;
};

}  // namespace gridfold
