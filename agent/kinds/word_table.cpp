#include "agent/kinds/word_table.hpp"

#include <bit>
#include <cstring>

namespace gridfold {
namespace {

static_assert(std::endian::native == std::endian::little, "a short word's bytes lie in memory in their own order");

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kStride = 64;  // Bytes classified at once, one to each bit of a word.
constexpr std::size_t kWordsAtOnce = 512;

void remove_byte_order_marks(std::string& text) {
  std::size_t mark = text.find(kByteOrderMark);
  if (mark == std::string::npos) return;
  std::size_t kept = mark;
  while (mark != text.size()) {
    const std::size_t from = mark + kByteOrderMark.size();
    mark = std::min(text.find(kByteOrderMark, from), text.size());
    std::memmove(&text[kept], &text[from], mark - from);
    kept += mark - from;
  }
  text.resize(kept);
}

// Bit i is set where bytes[i] is white space.
std::uint64_t space_bits(const char* bytes) {
  using Lanes = std::uint8_t __attribute__((vector_size(16)));
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < kStride; at += sizeof(Lanes)) {
    Lanes lanes;
    std::memcpy(&lanes, bytes + at, sizeof(lanes));
    const auto is_space = (lanes == ' ') | (lanes == '\n') | (lanes == '\r') | (lanes == '\t') | (lanes == '\f');
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(is_space);

    // Each byte keeps the bit of its own position, and the multiplication sums all eight into the top byte.
    const auto gather = [](std::uint64_t half) { return (half & 0x8040201008040201U) * 0x0101010101010101U >> 56; };
    bits |= (gather(halves[0]) | gather(halves[1]) << 8) << at;
  }
  return bits;
}

}  // namespace

inline WordTable::ShortWord WordTable::short_word(const char* bytes, std::size_t size) {
  static constexpr auto kMasks = [] {
    std::array<ShortWord, kMaxShortBytes + 1> masks{};
    for (std::size_t length = 1; length < masks.size(); ++length) {
      masks[length] = masks[length - 1];
      masks[length][(length - 1) / 8] |= std::uint64_t{0xFF} << (length - 1) % 8 * 8;
    }
    return masks;
  }();
  ShortWord word;
  std::memcpy(word.data(), bytes, sizeof(word));
  return {word[0] & kMasks[size][0], (word[1] & kMasks[size][1]) | std::uint64_t{size} << 56};
}

inline std::uint32_t WordTable::hash_of(const ShortWord& word) {
  const std::uint64_t mixed = word[0] * 0x9E3779B97F4A7C15U + word[1];
  return static_cast<std::uint32_t>((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

void WordTable::add_short(const ShortWord& word, std::uint64_t count) {
  const auto number = short_index_.find_or_add(hash_of(word), [&](auto known) { return short_[known].is(word); });
  if (number == short_.size()) short_.push_back({word, 0});
  short_[number].count += count;
}

// The time goes in waiting for memory. In short loops without branches, the processor waits for many words at once.
void WordTable::add_shorts(std::span<const ShortWord> words) {
  if (words.empty()) return;
  if (short_.empty()) add_short(words.front(), 0);
  std::array<std::uint32_t, kWordsAtOnce> numbers;
  for (std::size_t i = 0; i < words.size(); ++i) numbers[i] = hash_of(words[i]);
  for (std::size_t i = 0; i < words.size(); ++i) numbers[i] = short_index_.guess(numbers[i]);
  std::array<std::uint32_t, kWordsAtOnce> missed;
  std::size_t misses = 0;
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    ShortCount& entry = short_[numbers[i]];
    const std::uint32_t hit = entry.is(words[i]) ? 1 : 0;
    entry.count += hit;
    missed[misses] = i;
    misses += 1 - hit;
  }
  for (const std::uint32_t i : std::span(missed).first(misses)) add_short(words[i], 1);
}

void WordTable::add_text(std::string& text) {
  remove_byte_order_marks(text);
  const std::size_t end = text.size() + 1;
  text.append(kStride + sizeof(ShortWord), ' ');

  // Finding a stretch of edges first, and counting its words after, keeps each loop's branches predictable.
  std::array<ShortWord, kWordsAtOnce> shorts;
  std::array<std::uint32_t, 2 * kWordsAtOnce> edges;  // Where words begin and end, in turn.
  std::size_t edge_count = 0;
  std::uint64_t was_space = 1;
  for (std::size_t at = 0; at < end;) {
    for (; at < end && edge_count + kStride <= edges.size(); at += kStride) {
      const std::uint64_t spaces = space_bits(&text[at]);
      for (std::uint64_t changes = spaces ^ (spaces << 1 | was_space); changes != 0; changes &= changes - 1) {
        edges[edge_count++] = static_cast<std::uint32_t>(at) + static_cast<std::uint32_t>(std::countr_zero(changes));
      }
      was_space = spaces >> 63;
    }
    std::size_t short_count = 0;
    for (std::size_t edge = 0; edge + 1 < edge_count; edge += 2) {
      const char* word = &text[edges[edge]];
      const std::size_t size = edges[edge + 1] - edges[edge];
      if (size <= kMaxShortBytes) [[likely]] {
        shorts[short_count++] = short_word(word, size);
      } else {
        add({word, size}, 1);
      }
    }
    add_shorts(std::span(shorts).first(short_count));
    if (edge_count % 2 == 1) edges[0] = edges[edge_count - 1];
    edge_count %= 2;
  }
}

void WordTable::add(std::string_view word, std::uint64_t count) {
  if (word.size() <= kMaxShortBytes) {
    std::array<char, sizeof(ShortWord)> padded{};
    word.copy(padded.data(), word.size());
    add_short(short_word(padded.data(), word.size()), count);
  } else if (const auto known = long_.find(word); known != long_.end()) {
    known->second += count;
  } else {
    long_.emplace(word, count);
    long_bytes_ += word.size() + sizeof(std::string);
  }
}

std::vector<WordCount> WordTable::entries() const {
  std::vector<WordCount> entries;
  entries.reserve(short_.size() + long_.size());
  for (const auto& [word, count] : short_) {
    entries.push_back({{reinterpret_cast<const char*>(word.data()), static_cast<std::size_t>(word[1] >> 56)}, count});
  }
  for (const auto& [word, count] : long_) entries.push_back({word, count});
  return entries;
}

// It includes the list that `entries` will make, and a doubling that is near.
std::uint64_t WordTable::memory_bytes() const {
  const auto with_doubling = [](std::uint64_t size, std::uint64_t room, std::uint64_t bytes) {
    return size > room / 4 * 3 ? 3 * bytes : bytes;
  };
  const std::uint64_t short_bytes = short_.capacity() * sizeof(ShortCount) + short_index_.memory_bytes();
  const std::uint64_t map_bytes = long_.bucket_count() * (sizeof(decltype(long_)::value_type) + 1);
  return with_doubling(short_.size(), short_.capacity(), short_bytes) +
         with_doubling(long_.size(), long_.bucket_count(), map_bytes) + long_bytes_ +
         (std::uint64_t{short_.size()} + long_.size()) * sizeof(WordCount);
}

}  // namespace gridfold
