// Counts words: runs of bytes between spaces, tabs, line ends and form feeds, as in Hadoop's example.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

  struct Hash {
    using is_avalanching = void;
    using is_transparent = void;
    std::size_t operator()(const ShortWord& word) const {
      std::uint64_t mixed = word[0] * 0x9E3779B97F4A7C15U + word[1];
      mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
      return static_cast<std::size_t>(mixed ^ mixed >> 32);
    }
    std::size_t operator()(std::string_view word) const { return std::hash<std::string_view>()(word); }
  };
  struct SameWord {
    bool operator()(const ShortWord& a, const ShortWord& b) const { return ((a[0] ^ b[0]) | (a[1] ^ b[1])) == 0; }
  };

  boost::unordered_flat_map<ShortWord, std::uint64_t, Hash, SameWord> short_;
  boost::unordered_flat_map<std::string, std::uint64_t, Hash, std::equal_to<>> long_;
  std::uint64_t long_bytes_ = 0;
};

}  // namespace gridfold
