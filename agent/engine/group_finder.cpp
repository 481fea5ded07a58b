#include "agent/engine/group_finder.hpp"

#include <array>

#include "agent/columns/simd.hpp"
#include "agent/columns/vector.hpp"

namespace gridfold::engine {

// `Keys` is a span, whose loops unroll where its size is fixed.
template <class Keys>
class BlockSearch {
 public:
  BlockSearch(GroupFinder& finder, Keys keys, std::span<const std::int64_t> counts)
      : finder_(finder), index_(finder.index_), keys_(keys), counts_(counts) {}

  // Each series passes through the same times in the same order, so the next group is usually the one that was added
  // next. While that holds, whole stretches are confirmed without hashing. Gives the segment at which it gave up.
  [[gnu::always_inline]] std::size_t follow_order(std::uint32_t* groups) {
    constexpr std::uint32_t kStretch = 16;
    constexpr std::uint32_t kTrusted = 4;  // Right guesses in a row, which chance seldom gives.
    constexpr std::size_t kFewSearches = 8;
    constexpr std::size_t kSegmentsPerSearch = 16;  // Below it, wrong branches cost more than hashing every key.
    std::uint32_t expected = finder_.expected_;
    std::uint32_t streak = kTrusted;
    std::size_t segment = 0;
    for (std::size_t searches = 0;
         segment < counts_.size() && searches < kFewSearches + segment / kSegmentsPerSearch;) {
      if (streak >= kTrusted && segment + kStretch <= counts_.size() && expected + kStretch <= index_.size() &&
          matches(segment, expected, kStretch)) {
        for (std::uint32_t i = 0; i < kStretch; ++i) groups[segment + i] = expected + i;
        segment += kStretch;
        expected += kStretch;
      } else if (counts_[segment] == 0) {
        groups[segment++] = 0;
      } else if (expected < index_.size() && matches(segment, expected)) {
        groups[segment++] = expected++;
        ++streak;
      } else {
        if (expected == 0 || !matches(segment, expected - 1)) {
          const std::uint32_t known = index_.size();
          expected = find_or_add(segment) + 1;
          searches += expected <= known ? 1 : 0;
        }
        groups[segment++] = expected - 1;
        streak = 0;
      }
    }
    finder_.expected_ = expected;
    return segment;
  }

  // For keys in no order. Its loops have no branches, so the processor overlaps many rows' waits for memory.
  [[gnu::always_inline]] void look_up_from(std::size_t first, std::uint32_t* groups) {
    const std::size_t count = counts_.size();
    catch_up();
    for (std::size_t i = first; i < count; ++i) groups[i] = hash_of(&KeyWords::of_segment, i);
    for (std::size_t i = first; i < count; ++i) groups[i] = index_.guess(groups[i]);
    std::array<std::uint32_t, kBlockRows> missed;
    std::size_t misses = 0;
    for (std::size_t i = first; i < count; ++i) {
      missed[misses] = static_cast<std::uint32_t>(i);
      misses += (matches(i, groups[i]) ? 0U : 1U) & (counts_[i] != 0 ? 1U : 0U);
    }
    for (const std::uint32_t segment : std::span(missed).first(misses)) groups[segment] = find_or_add(segment);
  }

 private:
  // Whether `count` segments in a row have the keys of as many groups in a row.
  [[nodiscard, gnu::always_inline]] bool matches(std::size_t segment, std::size_t group, std::size_t count = 1) const {
    std::int64_t difference = 0;
    for (const KeyWords& key : keys_) {
      for (std::size_t i = 0; i < count; ++i) difference |= key.of_segment[segment + i] ^ key.of_group[group + i];
    }
    return difference == 0;
  }

  [[nodiscard]] bool is_beyond(std::size_t segment, std::size_t group) const {
    for (const KeyWords& key : keys_) {
      if (key.of_segment[segment] != key.of_group[group]) return key.of_segment[segment] > key.of_group[group];
    }
    return false;
  }

  // Of a segment or of a group. A last word of 0 changes nothing.
  [[nodiscard, gnu::always_inline]] std::uint32_t hash_of(auto KeyWords::* words, std::size_t place) const {
    std::uint64_t hash = 0;
    for (std::size_t i = keys_.size(); i-- > 0;) {
      hash ^= static_cast<std::uint64_t>((keys_[i].*words)[place]);
      hash = (hash ^ (hash >> 32)) * 0x9E37'79B9'7F4A'7C15;
    }
    return static_cast<std::uint32_t>((hash >> 32) ^ (hash >> 47));
  }

  void catch_up() {
    index_.catch_up([this](std::uint32_t group) { return hash_of(&KeyWords::of_group, group); });
  }

  [[gnu::always_inline]] std::uint32_t find_or_add(std::size_t segment) {
    const std::uint32_t next = index_.size();
    if (next == 0 || is_beyond(segment, finder_.greatest_)) {
      finder_.greatest_ = index_.add_new();
    } else {
      catch_up();
      const std::uint32_t group = index_.find_or_add(hash_of(&KeyWords::of_segment, segment),
                                                     [&](std::uint32_t known) { return matches(segment, known); });
      if (group != next) return group;
      finder_.ascending_ = false;
    }
    for (KeyWords& key : keys_) key.of_group.push_back(key.of_segment[segment]);
    return next;
  }

  GroupFinder& finder_;
  HashIndex& index_;
  const Keys keys_;
  const std::span<const std::int64_t> counts_;
};

namespace {

template <class Keys>
GRIDFOLD_KERNEL void search_block(GroupFinder& finder, Keys keys, std::span<const std::int64_t> counts,
                                  std::uint32_t* groups) {
  BlockSearch search(finder, keys, counts);
  const std::size_t followed = search.follow_order(groups);
  if (followed < counts.size()) search.look_up_from(followed, groups);
}

}  // namespace

// One or two words are by far the commonest.
void GroupFinder::find(std::span<KeyWords> keys, std::span<const std::int64_t> counts, std::uint32_t* groups) {
  if (keys.size() == 1) return search_block(*this, keys.first<1>(), counts, groups);
  if (keys.size() == 2) return search_block(*this, keys.first<2>(), counts, groups);
  search_block(*this, keys, counts, groups);
}

}  // namespace gridfold::engine
