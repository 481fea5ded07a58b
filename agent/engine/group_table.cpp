#include "agent/engine/group_table.hpp"

#include <algorithm>
#include <functional>

#include "agent/columns/simd.hpp"
#include "agent/engine/sort.hpp"

namespace gridfold::engine {
namespace {

// Whether `count` segments in a row have the keys of as many groups in a row.
inline bool matches(const auto& keys, std::size_t segment, std::size_t group, std::size_t count) {
  std::int64_t difference = 0;
  for (const KeyWords& key : keys) {
    for (std::size_t i = 0; i < count; ++i) difference |= key.of_segment[segment + i] ^ key.of_group[group + i];
  }
  return difference == 0;
}

// A last word of 0 changes nothing, so the hash is the same with and without the word for NULLs.
inline std::uint32_t hash_of(const auto& keys, std::size_t segment) {
  std::uint64_t hash = 0;
  for (std::size_t i = keys.size(); i-- > 0;) {
    hash ^= static_cast<std::uint64_t>(keys[i].of_segment[segment]);
    hash = (hash ^ (hash >> 32)) * 0x9E37'79B9'7F4A'7C15;
  }
  return static_cast<std::uint32_t>((hash >> 32) ^ (hash >> 47));
}

// Each series passes through the same times in the same order, so the next group is usually the one that was added
// next. While that holds, whole stretches are confirmed without hashing. Gives the group to expect next.
template <class Keys>
GRIDFOLD_KERNEL std::uint32_t find_groups(Keys keys, std::span<const std::int64_t> counts, std::uint32_t expected,
                                          HashIndex& index, std::uint32_t* groups) {
  constexpr std::uint32_t kStretch = 16;
  constexpr std::uint32_t kTrusted = 4;  // Right guesses in a row, which chance seldom gives.
  std::uint32_t streak = kTrusted;
  for (std::size_t segment = 0; segment < counts.size();) {
    const bool trusted = streak >= kTrusted;
    if (trusted && segment + kStretch <= counts.size() && expected + kStretch <= index.size() &&
        matches(keys, segment, expected, kStretch)) {
      for (std::uint32_t i = 0; i < kStretch; ++i) groups[segment + i] = expected + i;
      segment += kStretch;
      expected += kStretch;
      continue;
    }
    std::uint32_t group = 0;
    if (counts[segment] != 0) {
      const auto is_same = [&](std::uint32_t known) { return matches(keys, segment, known, 1); };
      const std::uint32_t known = index.size();
      const bool guessed = trusted && expected < known && is_same(expected);
      group = guessed ? expected : index.find_or_add(hash_of(keys, segment), is_same);
      if (group == known) {
        for (KeyWords& key : keys) key.of_group.push_back(key.of_segment[segment]);
      }
      streak = (streak + 1) * (group == expected ? 1 : 0);
      expected = group + 1;
    }
    groups[segment++] = group;
  }
  return expected;
}

}  // namespace

Result<> check_held(std::size_t rows, std::size_t text_bytes) {
  if (rows <= kMaxHeldRows && text_bytes <= kMaxHeldTextBytes) return {};
  return fail(Errc::limit, "the result is too large to hold: narrow it with WHERE, LIMIT or coarser groups");
}

GroupTable::GroupTable(std::span<const Type> key_types) : keys_(key_types.size() + 1), words_(key_types.size()) {
  for (std::size_t i = 0; i < key_types.size(); ++i) keys_[i].type = key_types[i];
}

Result<GroupTable::Assignment> GroupTable::assign(std::span<const Vector* const> keys, std::uint32_t rows, Mask mask) {
  for (std::size_t i = 0; i < keys.size(); ++i) words_[i] = &as_words(*keys[i], keys_[i].converted);
  const Segments segments = cut_segments(words_, rows, ends_);
  const std::int64_t* counts = reducer_.counts(segments, mask);

  Key& nulls = keys_.back();
  std::fill_n(nulls.gathered.write(), segments.count, 0);
  nulls.of_segment = nulls.gathered.read();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    gather(i, *words_[i], segments, counts);
    GRIDFOLD_TRY(check_held(size(), keys_[i].texts.bytes.size()));
  }
  look_up(segments.count, counts);
  return Assignment{segments, groups_.read(), counts};
}

std::int64_t GroupTable::intern(Key& key, std::string_view text) {
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  const std::uint32_t number = key.text_index.find_or_add(hash, [&](auto known) { return key.texts[known] == text; });
  if (number == key.texts.size()) key.texts.push_back(text);
  return number;
}

void GroupTable::gather(std::size_t index, const Vector& values, const Segments& segments, const std::int64_t* counts) {
  Key& key = keys_[index];
  if (key.type != Type::text && !values.nullable && values.size == segments.count) {
    key.of_segment = values.integers.read();
    return;
  }
  std::int64_t* words = key.gathered.write();
  std::int64_t* null_bits = keys_.back().gathered.write();
  key.of_segment = words;
  std::uint32_t at = 0;
  std::uint32_t word_at = kBlockRows;
  std::int64_t word = 0;
  for (std::uint32_t segment = 0, row = 0; segment < segments.count; row = segments.ends[segment++]) {
    at = !values.in_runs ? row : values.ends[at] <= row ? at + 1 : at;
    if (values.is_null(at)) {
      any_null_ = true;
      words[segment] = 0;
      null_bits[segment] |= std::int64_t{1} << index;
      continue;
    }
    if (at != word_at && counts[segment] != 0) {
      word = key.type == Type::text ? intern(key, values.texts[at]) : values.integers[at];
      word_at = at;
    }
    words[segment] = word;
  }
}

// One or two words are by far the commonest, and their loops unroll.
void GroupTable::look_up(std::uint32_t segments, const std::int64_t* counts) {
  const auto find = [&](auto keys) {
    return find_groups(keys, {counts, segments}, expected_, index_, groups_.write());
  };
  if (any_null_) keys_.back().of_group.resize(size());
  const std::span keys = std::span(keys_).first(keys_.size() - (any_null_ ? 0 : 1));
  expected_ = keys.size() == 1 ? find(keys.first<1>()) : keys.size() == 2 ? find(keys.first<2>()) : find(keys);
}

bool GroupTable::is_null(std::size_t key, std::uint32_t group) const {
  return any_null_ && ((keys_.back().of_group[group] >> key) & 1) != 0;
}

// Words order as their values do, and a text's word is its place in `texts`.
std::vector<std::uint32_t> GroupTable::sorted_groups() const {
  Batch words;
  for (std::size_t index = 0; index + 1 < keys_.size(); ++index) {
    const Key& key = keys_[index];
    Column& column = words.columns.emplace_back(Column{.type = key.type == Type::text ? Type::text : Type::integer});
    if (key.type == Type::text) {
      column.dictionary = key.texts;
      for (const std::int64_t word : key.of_group) column.codes.push_back(static_cast<std::uint32_t>(word));
    } else {
      column.integers = key.of_group;
    }
    for (std::uint32_t group = 0; any_null_ && group < size(); ++group) column.valid.push_back(!is_null(index, group));
  }
  return words.columns.empty() ? first_numbers(size()) : sorted_rows(words, leading_keys(words.columns.size()), size());
}

void GroupTable::append_keys(RowNumbers groups, Batch& out) const {
  for (std::size_t index = 0; index + 1 < keys_.size(); ++index) {
    const Key& key = keys_[index];
    Column& column = out.columns.emplace_back(Column{.type = key.type});
    for (const std::uint32_t group : groups) {
      const std::int64_t word = key.of_group[group];
      if (is_null(index, group)) {
        append_null(column);
      } else if (key.type == Type::text) {
        append(column, key.texts[static_cast<std::size_t>(word)]);
      } else {
        key.type == Type::real ? append(column, real_of(word)) : append(column, word);
      }
    }
  }
}

std::uint64_t GroupTable::memory_bytes() const {
  std::uint64_t bytes = index_.memory_bytes();
  for (const Key& key : keys_)
    bytes += heap_bytes(key.of_group) + heap_bytes(key.texts) + key.text_index.memory_bytes();
  return bytes;
}

}  // namespace gridfold::engine
