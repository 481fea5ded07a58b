#include "agent/engine/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "agent/engine/vectors.hpp"

namespace gridfold::engine {
namespace {

struct SortItem {
  std::int64_t word = 0;
  std::uint32_t row = 0;
};

void sort_by_insertion(std::span<SortItem> items) {
  for (std::size_t i = 1; i < items.size(); ++i) {
    const SortItem item = items[i];
    std::size_t place = i;
    for (; place > 0 && items[place - 1].word > item.word; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

// Deals the items into about as many buckets, by the highest bits in which they differ, and sorts each of those.
// It is stable, and each level settles at least five bits.
void sort_by_words(std::span<SortItem> items, SortItem* spare) {
  constexpr std::size_t kFewItems = 24;
  constexpr int kMostBits = 11;  // So many buckets still fit the first-level cache.
  const auto bits_of = [](std::uint64_t value) { return 64 - std::countl_zero(value); };
  if (items.size() <= kFewItems) return sort_by_insertion(items);
  std::int64_t least = items[0].word;
  std::int64_t greatest = least;
  for (const SortItem& item : items) {
    least = std::min(least, item.word);
    greatest = std::max(greatest, item.word);
  }
  if (least == greatest) return;
  const auto offset = [=](std::int64_t word) {
    return static_cast<std::uint64_t>(word) - static_cast<std::uint64_t>(least);
  };
  const int shift = std::max(0, bits_of(offset(greatest)) - std::min(kMostBits, bits_of(items.size())));
  const auto bucket_of = [=](std::int64_t word) { return static_cast<std::size_t>(offset(word) >> shift); };

  std::array<std::uint32_t, 1 << kMostBits> room;
  const std::span ends = std::span(room).first(bucket_of(greatest) + 1);
  std::ranges::fill(ends, 0);
  for (const SortItem& item : items) ++ends[bucket_of(item.word)];
  for (std::uint32_t sum = 0; std::uint32_t& end : ends) sum += std::exchange(end, sum);
  for (const SortItem& item : items) spare[ends[bucket_of(item.word)]++] = item;
  std::copy_n(spare, items.size(), items.data());
  if (shift == 0) return;
  for (std::uint32_t begin = 0; const std::uint32_t end : ends) {
    if (end - begin > kFewItems) sort_by_words(items.subspan(begin, end - begin), spare);
    begin = end;
  }
  sort_by_insertion(items);  // Settles all the small buckets in one pass.
}

// Sorts by one key at a time, as plain integers, and looks at the next key only among ties. The sort is stable, so
// rows that arrive in order of time need no second one.
class Sorter {
 public:
  Sorter(const Batch& batch, std::span<const SortKey> order, std::size_t wanted)
      : batch_(batch), order_(order), ranks_(order.size()), items_(batch.rows()), wanted_(wanted) {
    for (std::uint32_t row = 0; row < items_.size(); ++row) items_[row].row = row;
  }

  std::vector<std::uint32_t> rows() && {
    sort(items_, 0);
    spare_ = std::vector<SortItem>();
    std::vector<std::uint32_t> rows(wanted_);
    for (std::size_t i = 0; i < wanted_; ++i) rows[i] = items_[i].row;
    return rows;
  }

 private:
  void load_key(std::span<SortItem> items, std::size_t level) {
    const Column& column = batch_.columns[order_[level].output];
    const auto load = [&, flip = std::int64_t{order_[level].descending ? -1 : 0}](const auto& word_at) {
      for (SortItem& item : items) item.word = word_at(item.row) ^ flip;
    };
    if (column.type == Type::real) return load([&](std::uint32_t row) { return word_of(column.reals[row]); });
    if (column.type != Type::text) return load([&](std::uint32_t row) { return column.integers[row]; });
    if (ranks_[level].empty()) ranks_[level] = ranks_of(column.dictionary);
    load([&, ranks = ranks_[level].data()](std::uint32_t row) { return std::int64_t{ranks[column.codes[row]]}; });
  }

  // Moves the NULLs to their end and sorts them by the later keys. Gives the other items.
  std::span<SortItem> set_nulls_apart(std::span<SortItem> items, std::size_t level) {
    const SortKey& key = order_[level];
    const Column& column = batch_.columns[key.output];
    const auto is_null = [&](const SortItem& item) { return column.is_null(item.row); };
    if (column.valid.empty() || std::ranges::none_of(items, is_null)) return items;
    const auto later =
        std::ranges::stable_partition(items, [&](auto& item) { return is_null(item) == key.nulls_first; });
    const std::span<SortItem> front = items.first(items.size() - later.size());
    const std::span<SortItem> back = items.last(later.size());
    sort(key.nulls_first ? front : back, level + 1);
    return key.nulls_first ? back : front;
  }

  void sort(std::span<SortItem> items, std::size_t level) {
    if (items.size() < 2 || level == order_.size() || items.data() >= items_.data() + wanted_) return;
    items = set_nulls_apart(items, level);
    load_key(items, level);
    if (!std::ranges::is_sorted(items, {}, &SortItem::word)) {
      if (spare_.size() < items.size()) spare_ = std::vector<SortItem>(items.size());
      sort_by_words(items, spare_.data());
    }
    for (std::size_t begin = 0, end = 0; begin < items.size() && level + 1 < order_.size(); begin = end) {
      for (++end; end < items.size() && items[end].word == items[begin].word;) ++end;
      if (end - begin > 1) sort(items.subspan(begin, end - begin), level + 1);
    }
  }

  const Batch& batch_;
  std::span<const SortKey> order_;
  std::vector<std::vector<std::uint32_t>> ranks_;
  std::vector<SortItem> items_;
  std::vector<SortItem> spare_;
  std::size_t wanted_;
};

int compare_values(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row) {
  if (a.type == Type::text) return std::clamp(a.text(a_row).compare(b.text(b_row)), -1, 1);
  const std::int64_t first = a.type == Type::real ? word_of(a.reals[a_row]) : a.integers[a_row];
  const std::int64_t second = a.type == Type::real ? word_of(b.reals[b_row]) : b.integers[b_row];
  return (first > second ? 1 : 0) - (first < second ? 1 : 0);
}

}  // namespace

std::vector<SortKey> leading_keys(std::size_t count) {
  std::vector<SortKey> keys(count);
  for (std::uint32_t i = 0; i < count; ++i) keys[i].output = i;
  return keys;
}

int compare_cells(const Column& a, std::size_t a_row, const Column& b, std::size_t b_row, const SortKey& key) {
  const int a_null = a.is_null(a_row) ? 1 : 0;
  const int b_null = b.is_null(b_row) ? 1 : 0;
  if (a_null + b_null > 0) return key.nulls_first ? b_null - a_null : a_null - b_null;
  return compare_values(a, a_row, b, b_row) * (key.descending ? -1 : 1);
}

int compare_rows(const Batch& a, std::size_t a_row, const Batch& b, std::size_t b_row, std::span<const SortKey> order) {
  for (const SortKey& key : order) {
    const int standing = compare_cells(a.columns[key.output], a_row, b.columns[key.output], b_row, key);
    if (standing != 0) return standing;
  }
  return 0;
}

std::vector<std::uint32_t> sorted_rows(const Batch& batch, std::span<const SortKey> order, std::uint64_t wanted) {
  return Sorter(batch, order, static_cast<std::size_t>(std::min<std::uint64_t>(wanted, batch.rows()))).rows();
}

}  // namespace gridfold::engine
