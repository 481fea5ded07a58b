#include "agent/engine/group_table.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "agent/engine/bulk_append.hpp"
#include "agent/engine/sort.hpp"

namespace gridfold::engine {

Result<> check_held(std::size_t rows, std::size_t text_bytes) {
  if (rows <= kMaxHeldRows && text_bytes <= kMaxHeldTextBytes) return {};
  return fail(Errc::limit, "the result is too large to hold: narrow it with WHERE, LIMIT or coarser groups");
}

GroupTable::GroupTable(std::span<const Type> key_types)
    : keys_(key_types.size()), key_words_(key_types.size() + 1), words_(key_types.size()) {
  for (std::size_t i = 0; i < key_types.size(); ++i) keys_[i].type = key_types[i];
}

Result<GroupTable::Assignment> GroupTable::assign(std::span<const Vector* const> keys, std::uint32_t rows, Mask mask) {
  for (std::size_t i = 0; i < keys.size(); ++i) words_[i] = &as_words(*keys[i], keys_[i].converted);
  const Segments segments = cut_segments(words_, rows, ends_);
  const std::int64_t* counts = reducer_.counts(segments, mask);

  if (any_null_ || std::ranges::any_of(words_, &Vector::nullable)) std::fill_n(null_bits_.write(), segments.count, 0);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    gather(i, *words_[i], segments, counts);
    GRIDFOLD_TRY(check_held(size(), keys_[i].texts.bytes.size()));
  }
  key_words_.back().of_segment = null_bits_.read();
  if (any_null_) key_words_.back().of_group.resize(size());
  finder_.find(std::span(key_words_).first(keys.size() + (any_null_ ? 1 : 0)), {counts, segments.count},
               groups_.write());
  return Assignment{segments, groups_.read(), counts};
}

std::uint32_t GroupTable::intern(Key& key, std::string_view text) {
  const auto hash_of = [](std::string_view any) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(any));
  };
  const std::uint32_t next = key.text_index.size();
  const int standing = next == 0 ? 1 : text.compare(key.texts[key.greatest_text]);
  if (standing == 0) return key.greatest_text;
  if (standing > 0) {
    key.greatest_text = key.text_index.add_new();
  } else {
    key.text_index.catch_up([&](std::uint32_t known) { return hash_of(key.texts[known]); });
    const auto number = key.text_index.find_or_add(hash_of(text), [&](auto known) { return key.texts[known] == text; });
    if (number != next) return number;
    key.texts_ascend = false;
  }
  key.texts.push_back(text);
  return next;
}

// Text that is not in runs mostly comes from CASE, whose rows view the same few constants.
void GroupTable::intern_rows(Key& key, const Vector& values, const std::int64_t* counts, std::int64_t* words) {
  struct Recent {
    std::string_view text;
    std::int64_t word = -1;
  };
  std::array<Recent, 61> recents;  // A prime, since addresses are round numbers.
  for (std::uint32_t row = 0; row < values.size; ++row) {
    const std::string_view text = values.texts[row];
    Recent& recent = recents[reinterpret_cast<std::uintptr_t>(text.data()) % recents.size()];
    const bool known = recent.word >= 0 && recent.text.data() == text.data() && recent.text.size() == text.size();
    if (!known && counts[row] != 0) recent = {text, intern(key, text)};
    words[row] = recent.word;
  }
}

void GroupTable::gather(std::size_t index, const Vector& values, const Segments& segments, const std::int64_t* counts) {
  Key& key = keys_[index];
  if (key.type != Type::text && !values.nullable && values.size == segments.count) {
    key_words_[index].of_segment = values.integers.read();
    return;
  }
  std::int64_t* words = key.gathered.write();
  key_words_[index].of_segment = words;
  if (key.type == Type::text && !values.in_runs && !values.nullable) return intern_rows(key, values, counts, words);
  // The segments from `first` to `end` share one value.
  for (std::uint32_t first = 0, end = 0, run = 0; first < segments.count; first = end, ++run) {
    end = values.in_runs && segments.by_row() ? values.ends[run] : first + 1;
    while (values.in_runs && segments.ends[end - 1] < values.ends[run]) ++end;
    const std::uint32_t at = values.in_runs ? run : segments.begin(first);
    std::int64_t word = 0;
    if (values.is_null(at)) {
      any_null_ = true;
      for (std::int64_t& bits : std::span(null_bits_.write() + first, end - first)) bits |= std::int64_t{1} << index;
    } else if (key.type != Type::text) {
      word = values.integers[at];
    } else if (std::any_of(counts + first, counts + end, std::identity())) {
      word = intern(key, values.texts[at]);
    }
    std::fill(words + first, words + end, word);
  }
}

bool GroupTable::is_null(std::size_t key, std::uint32_t group) const {
  return any_null_ && ((key_words_.back().of_group[group] >> key) & 1) != 0;
}

// Words order as their values do, and a text's word is its place in `texts`.
std::vector<std::uint32_t> GroupTable::sorted_groups() const {
  if (finder_.is_ascending() && !any_null_ && std::ranges::all_of(keys_, &Key::texts_ascend))
    return first_numbers(size());
  Batch words;
  for (std::size_t index = 0; index < keys_.size(); ++index) {
    const Key& key = keys_[index];
    const std::vector<std::int64_t>& of_group = key_words_[index].of_group;
    Column& column = words.columns.emplace_back(Column{.type = key.type == Type::text ? Type::text : Type::integer});
    if (key.type == Type::text) {
      column.dictionary = key.texts;
      column.codes.reserve(size());
      for (const std::int64_t word : of_group) column.codes.push_back(static_cast<std::uint32_t>(word));
    } else {
      column.integers = of_group;
    }
    for (std::uint32_t group = 0; any_null_ && group < size(); ++group) column.valid.push_back(!is_null(index, group));
  }
  return sorted_rows(words, leading_keys(words.columns.size()), size());
}

void GroupTable::append_keys(RowNumbers groups, Batch& out) const {
  for (std::size_t index = 0; index < keys_.size(); ++index) {
    const Key& key = keys_[index];
    const std::vector<std::int64_t>& of_group = key_words_[index].of_group;
    Column& column = out.columns.emplace_back(Column{.type = key.type});
    const auto is_null_at = [&](std::size_t i) { return is_null(index, groups[i]); };
    append_stretches(column, groups.size(), any_null_, is_null_at, [&](std::size_t first, std::size_t count) {
      const auto word = [&](std::size_t i) { return of_group[groups[first + i]]; };
      if (key.type == Type::text) return append_texts(column, key.texts, count, word);
      if (key.type == Type::real) return append_numbers(column, count, [&](std::size_t i) { return real_of(word(i)); });
      append_numbers(column, count, word);
    });
  }
}

std::uint64_t GroupTable::memory_bytes() const {
  std::uint64_t bytes = finder_.memory_bytes();
  for (const KeyWords& words : key_words_) bytes += heap_bytes(words.of_group);
  for (const Key& key : keys_) bytes += heap_bytes(key.texts) + key.text_index.memory_bytes();
  return bytes;
}

}  // namespace gridfold::engine
