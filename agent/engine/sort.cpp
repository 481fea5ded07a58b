#include "agent/engine/sort.hpp"

#include <algorithm>

#include "agent/engine/vectors.hpp"

namespace gridfold::engine {
namespace {

// Each entry's place among the distinct texts.
std::vector<std::uint32_t> ranks_of(const Texts& entries) {
  std::vector<std::uint32_t> order = first_numbers(entries.size());
  std::ranges::stable_sort(order, {}, [&](std::uint32_t entry) { return entries[entry]; });
  std::vector<std::uint32_t> ranks(entries.size());
  for (std::size_t i = 1; i < order.size(); ++i) {
    ranks[order[i]] = ranks[order[i - 1]] + (entries[order[i]] != entries[order[i - 1]] ? 1 : 0);
  }
  return ranks;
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
    std::vector<std::uint32_t> rows(wanted_);
    for (std::size_t i = 0; i < wanted_; ++i) rows[i] = items_[i].row;
    return rows;
  }

 private:
  struct Item {
    std::int64_t word = 0;
    std::uint32_t tier = 0;  // Puts NULL before or after every word.
    std::uint32_t row = 0;

    bool operator<(const Item& other) const { return tier != other.tier ? tier < other.tier : word < other.word; }
  };

  void load_key(std::span<Item> items, std::size_t level) {
    const SortKey& key = order_[level];
    const Column& column = batch_.columns[key.output];
    if (column.type == Type::text && ranks_[level].empty()) ranks_[level] = ranks_of(column.dictionary);
    for (Item& item : items) {
      const bool null = column.is_null(item.row);
      const std::int64_t word = null                        ? 0
                                : column.type == Type::text ? ranks_[level][column.codes[item.row]]
                                : column.type == Type::real ? word_of(column.reals[item.row])
                                                            : column.integers[item.row];
      item.word = key.descending ? ~word : word;
      item.tier = null != key.nulls_first;
    }
  }

  void sort(std::span<Item> items, std::size_t level) {
    if (items.size() < 2 || level == order_.size()) return;
    load_key(items, level);
    if (!std::is_sorted(items.begin(), items.end())) std::stable_sort(items.begin(), items.end());
    for (std::size_t begin = 0, end = 0; begin < items.size() && &items[begin] < items_.data() + wanted_; begin = end) {
      while (end < items.size() && !(items[begin] < items[end])) ++end;
      sort(items.subspan(begin, end - begin), level + 1);
    }
  }

  const Batch& batch_;
  std::span<const SortKey> order_;
  std::vector<std::vector<std::uint32_t>> ranks_;
  std::vector<Item> items_;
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
