#include "agent/engine/lookup_table.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "agent/engine/vectors.hpp"

namespace gridfold::engine {
namespace {

std::int64_t word_at(const Column& column, std::size_t row) {
  return column.type == Type::real ? word_of(column.reals[row]) : column.integers[row];
}

// The furthest word that a bound lets in; nullopt where it lets in none. `inward` is 1 for a low bound, or -1.
std::optional<std::int64_t> last_word_within(const Lookup::Bound& bound, const Column& column, std::size_t row,
                                             std::int64_t inward) {
  if (column.is_null(row)) return bound.open ? std::optional(inward > 0 ? INT64_MIN : INT64_MAX) : std::nullopt;
  std::int64_t word = 0;
  if (__builtin_add_overflow(word_at(column, row), bound.strict ? inward : 0, &word)) return std::nullopt;
  return word;
}

// nullopt for a row that is nobody's partner.
std::optional<LookupTable::Range> range_of_row(const Lookup& lookup, const Batch& rows, std::uint32_t row) {
  const Column* column = rows.columns.data();
  for (std::size_t key = 0; key < lookup.keys.size(); ++key) {
    if ((column++)->is_null(row)) return std::nullopt;
  }
  const auto low = lookup.low ? last_word_within(*lookup.low, *column++, row, 1) : INT64_MIN;
  const auto high = lookup.high ? last_word_within(*lookup.high, *column, row, -1) : INT64_MAX;
  if (!low || !high || *low > *high) return std::nullopt;
  return LookupTable::Range{*low, *high, row};
}

}  // namespace

LookupTable::LookupTable(const Lookup& lookup, Batch rows) : rows_(std::move(rows)) {
  const std::vector<SortKey> keys = leading_keys(lookup.keys.size());
  std::vector<Range> of_key;
  for (const std::uint32_t row : keys.empty() ? first_numbers(rows_.rows()) : sorted_rows(rows_, keys, rows_.rows())) {
    const std::optional<Range> range = range_of_row(lookup, rows_, row);
    if (!range) continue;
    if (!of_key.empty() && compare_rows(rows_, of_key[0].row, rows_, row, keys) != 0)
      add_key(std::exchange(of_key, {}));
    of_key.push_back(*range);
  }
  if (!of_key.empty()) add_key(std::move(of_key));
}

// Taking the ranges as they begin, each into the layer that ended first, needs the fewest layers.
void LookupTable::add_key(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::low);
  std::vector<std::vector<Range>> layers;
  std::multimap<std::int64_t, std::size_t> by_end;
  for (const Range& range : ranges) {
    const bool fits = !by_end.empty() && by_end.begin()->first < range.low;
    const std::size_t layer = fits ? by_end.extract(by_end.begin()).mapped() : layers.size();
    (fits ? layers[layer] : layers.emplace_back()).push_back(range);
    by_end.emplace(range.high, layer);
  }
  for (const std::vector<Range>& layer : layers) {
    ranges_.insert(ranges_.end(), layer.begin(), layer.end());
    first_ranges_.push_back(static_cast<std::uint32_t>(ranges_.size()));
  }
  key_rows_.push_back(ranges[0].row);
  first_layers_.push_back(static_cast<std::uint32_t>(first_ranges_.size() - 1));
  most_layers_ = std::max(most_layers_, static_cast<std::uint32_t>(layers.size()));
}

int LookupTable::compare(std::uint32_t key, std::span<const KeyPart> with) const {
  for (std::size_t i = 0; i < with.size(); ++i) {
    const Column& column = rows_.columns[i];
    const std::uint32_t row = key_rows_[key];
    const auto order =
        column.type == Type::text ? column.text(row) <=> with[i].text : word_at(column, row) <=> with[i].word;
    if (std::is_neq(order)) return std::is_lt(order) ? -1 : 1;
  }
  return 0;
}

std::uint32_t LookupTable::find(std::span<const KeyPart> key, std::uint32_t last) const {
  auto end = static_cast<std::uint32_t>(key_rows_.size());
  for (const std::uint32_t near : {last, last + 1}) {
    if (near < end && compare(near, key) == 0) return near;
  }
  for (std::uint32_t begin = 0; begin < end;) {
    const std::uint32_t middle = begin + (end - begin) / 2;
    const int order = compare(middle, key);
    if (order == 0) return middle;
    order < 0 ? begin = middle + 1 : end = middle;
  }
  return kNoPartner;
}

LookupTable::Range LookupTable::range_at(std::uint32_t key, std::uint32_t layer, std::int64_t probe) const {
  if (layer >= layers_of(key)) return {};
  const Range* begin = ranges_.data() + first_ranges_[first_layers_[key] + layer];
  const Range* end = ranges_.data() + first_ranges_[first_layers_[key] + layer + 1];
  const Range* next = std::ranges::lower_bound(begin, end, probe, {}, &Range::high);
  if (next != end && next->low <= probe) return *next;
  return {next == begin ? INT64_MIN : next[-1].high + 1, next == end ? INT64_MAX : next->low - 1};
}

void LookupTable::gather(std::uint32_t column, std::span<const std::uint32_t> rows, Vector& out) const {
  const Column* from = column < rows_.columns.size() ? &rows_.columns[column] : nullptr;
  out.reset({.type = from != nullptr ? from->type : Type::integer,
             .size = static_cast<std::uint32_t>(rows.size()),
             .in_runs = true,
             .floating = from != nullptr && from->type == Type::real});
  for (std::size_t run = 0; run < rows.size(); ++run) {
    const std::uint32_t row = rows[run];
    const bool null = row == kNoPartner || (from != nullptr && from->is_null(row));
    out.nullable |= null;
    out.valid.write()[run] = null ? 0 : 1;
    if (out.type == Type::text) {
      out.texts.write()[run] = null ? std::string_view() : from->text(row);
    } else if (out.floating) {
      out.reals.write()[run] = null ? 0 : from->reals[row];
    } else {
      out.integers.write()[run] = null ? 0 : from != nullptr ? from->integers[row] : row;
    }
  }
  if (out.type != Type::text && !out.floating) out.bounds = measure(out.integers.read(), out.size);
}

std::uint64_t LookupTable::bytes() const {
  return heap_bytes(rows_) + heap_bytes(ranges_) + heap_bytes(key_rows_) + heap_bytes(first_layers_) +
         heap_bytes(first_ranges_);
}

}  // namespace gridfold::engine
