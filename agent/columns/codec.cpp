#include "agent/columns/codec.hpp"

#include <zstd.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cassert>

#include "agent/columns/decimal.hpp"
#include "agent/columns/packing.hpp"
#include "agent/columns/reader.hpp"
#include "schema/column_generated.h"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

// A list of blocks, each written by `put(first_row, rows, out)`.
template <class Put>
Bytes block_list(std::size_t rows, const Put& put) {
  Bytes list;
  Bytes block;
  for (std::size_t first = 0; first < rows; first += kBlockRows) {
    block.clear();
    put(first, std::min<std::size_t>(kBlockRows, rows - first), block);
    put_varint(list, block.size());
    list.insert(list.end(), block.begin(), block.end());
  }
  return list;
}

Bytes integer_list(std::span<const std::int64_t> values) {
  return block_list(values.size(),
                    [&](auto first, auto rows, Bytes& out) { pack_block(values.subspan(first, rows), out); });
}

// Each slot that is not `kept` takes its neighbour's value, which costs the fewest bits.
template <class T>
void fill_holes(std::span<T> values, std::span<const std::uint8_t> kept) {
  const auto first = static_cast<std::size_t>(std::ranges::find_if(kept, std::identity()) - kept.begin());
  T last = first < values.size() ? values[first] : T{};
  for (std::size_t i = 0; i < values.size(); ++i) last = values[i] = kept[i] != 0 ? values[i] : last;
}

// The scale at which a sample of `values` costs least; nullopt where most are no decimals.
std::optional<int> cheapest_scale(std::span<const double> values) {
  constexpr std::size_t kPatchCost = 24;                    // In decimal places: ten bytes.
  const std::size_t stride = values.size() > 128 ? 13 : 1;  // A prime, so that it does not beat with round numbers.
  std::array<std::size_t, kMaxScale + 1> at_scale{};
  std::size_t sampled = 0;
  for (std::size_t i = 0; i < values.size(); i += stride, ++sampled) {
    if (const auto decimal = shortest_decimal(values[i])) ++at_scale[static_cast<std::size_t>(decimal->scale)];
  }
  std::optional<int> best;
  std::size_t best_cost = sampled * kPatchCost / 2;
  std::size_t patches = sampled;
  for (std::size_t scale = 0; scale < at_scale.size(); ++scale) {
    patches -= at_scale[scale];
    const std::size_t cost = sampled * scale + patches * kPatchCost;
    if (cost < best_cost) {
      best = static_cast<int>(scale);
      best_cost = cost;
    }
  }
  return best;
}

void put_reals(std::span<const double> values, Bytes& out) {
  std::array<std::int64_t, kBlockRows> buffer;
  const std::span integers(buffer.data(), values.size());
  const auto scale = cheapest_scale(values);
  out.push_back(scale ? static_cast<std::uint8_t>(*scale) : kRawBits);
  if (!scale) {
    std::ranges::transform(values, integers.begin(), [](double value) { return std::bit_cast<std::int64_t>(value); });
    return pack_block(integers, out);
  }
  if (all_digits_at(values, *scale, integers.data())) {
    pack_block(integers, out);
    return put_varint(out, 0);
  }
  std::array<std::uint8_t, kBlockRows> fits;
  std::size_t patches = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto digits = digits_at(values[i], *scale);
    integers[i] = digits.value_or(0);
    fits[i] = digits.has_value();
    patches += !digits;
  }
  fill_holes(integers, std::span(fits).first(values.size()));
  pack_block(integers, out);
  put_varint(out, patches);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (fits[i] != 0) continue;
    put_varint(out, i);
    const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(double)>>(values[i]);
    out.insert(out.end(), bytes.begin(), bytes.end());
  }
}

template <class T>
Bytes number_list(const std::vector<T>& values, std::span<const std::uint8_t> valid,
                  void (*put)(std::span<const T>, Bytes&)) {
  return block_list(values.size(), [&](std::size_t first, std::size_t rows, Bytes& out) {
    if (valid.empty()) return put(std::span(values).subspan(first, rows), out);
    std::vector<T> block(values.data() + first, values.data() + first + rows);
    fill_holes(std::span(block), valid.subspan(first, rows));
    put(block, out);
  });
}

// A block without NULLs is empty.
Bytes validity_list(std::span<const std::uint8_t> valid) {
  if (std::ranges::all_of(valid, std::identity())) return {};
  return block_list(valid.size(), [&](std::size_t first, std::size_t rows, Bytes& out) {
    std::vector<std::int64_t> flags(rows);
    for (std::size_t i = 0; i < rows; ++i) flags[i] = valid[first + i] != 0;
    if (!std::ranges::all_of(flags, std::identity())) pack_block(flags, out);
  });
}

// Numbers distinct texts in the order in which they appear, so the bytes do not depend on the caller's dictionary.
class TextEncoder {
 public:
  void add(std::optional<std::string_view> text, std::size_t rows) {
    const std::int64_t entry = text ? entry_of(*text) : 0;
    if (run_entries_.empty() || run_entries_.back() != entry) {
      run_entries_.push_back(entry);
      run_lengths_.push_back(0);
    }
    run_lengths_.back() += static_cast<std::int64_t>(rows);
    rows_ += static_cast<std::uint32_t>(rows);
  }

  Bytes finish() && {
    wire::EncodedColumnT column;
    column.type = wire::ColumnType::text;
    column.rows = rows_;
    column.text = std::make_unique<wire::EncodedTextT>();
    wire::EncodedTextT& text = *column.text;
    text.entries = static_cast<std::uint32_t>(lengths_.size());
    text.entry_lengths = integer_list(lengths_);
    text.inflated_size = compress();
    text.entry_bytes = std::move(bytes_);
    text.runs = static_cast<std::uint32_t>(run_entries_.size());
    text.run_entries = integer_list(run_entries_);
    text.run_lengths = integer_list(run_lengths_);
    return pack(column);
  }

 private:
  std::int64_t entry_of(std::string_view text) {
    const auto [found, added] = entries_.try_emplace(text, static_cast<std::int64_t>(entries_.size()) + 1);
    if (added) {
      lengths_.push_back(static_cast<std::int64_t>(text.size()));
      bytes_.insert(bytes_.end(), text.begin(), text.end());
    }
    return found->second;
  }

  // The size before, or 0 where the bytes stay as they are.
  std::uint32_t compress() {
    constexpr std::size_t kWorthCompressing = 256;  // Below it, setting zstd up costs more than it saves.
    constexpr int kLevel = 3;
    const std::size_t size = bytes_.size();
    if (size < kWorthCompressing || size > kMaxInflatedBytes) return 0;
    Bytes frame(size);
    const std::size_t written = ZSTD_compress(frame.data(), frame.size(), bytes_.data(), size, kLevel);
    if (ZSTD_isError(written) != 0) return 0;  // It would grow.
    frame.resize(written);
    bytes_ = std::move(frame);
    return static_cast<std::uint32_t>(size);
  }

  boost::unordered_flat_map<std::string_view, std::int64_t, std::hash<std::string_view>> entries_;
  std::vector<std::int64_t> lengths_;
  Bytes bytes_;
  std::vector<std::int64_t> run_entries_;
  std::vector<std::int64_t> run_lengths_;
  std::uint32_t rows_ = 0;
};

Bytes encode_text(const Column& column) {
  TextEncoder encoder;
  const std::size_t rows = column.size();
  for (std::size_t begin = 0, end = 0; begin < rows; begin = end) {
    const bool null = column.is_null(begin);
    while (end < rows && column.codes[end] == column.codes[begin] && column.is_null(end) == null) ++end;
    encoder.add(null ? std::nullopt : std::optional(column.text(begin)), end - begin);
  }
  return std::move(encoder).finish();
}

}  // namespace

Bytes encode_column(const Column& column) {
  assert(column.size() <= kMaxSplitRows);
  if (column.type == Type::text) return encode_text(column);
  wire::EncodedColumnT encoded;
  encoded.type = static_cast<wire::ColumnType>(column.type);
  encoded.rows = static_cast<std::uint32_t>(column.size());
  encoded.values = column.type == Type::real ? number_list(column.reals, column.valid, put_reals)
                                             : number_list(column.integers, column.valid, pack_block);
  encoded.valid = validity_list(column.valid);
  return pack(encoded);
}

Bytes encode_constant(std::string_view text, std::uint32_t rows) {
  TextEncoder encoder;
  if (rows > 0) encoder.add(text, rows);
  return std::move(encoder).finish();
}

Result<Column> decode_column(ByteView blob) {
  GRIDFOLD_ASSIGN(auto reader, ColumnReader::open(blob));
  return std::move(reader).read_all();
}

}  // namespace gridfold
