#include "agent/columns/reader.hpp"

#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "agent/columns/decimal.hpp"
#include "agent/columns/packing.hpp"
#include "schema/column_generated.h"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

Failure damaged() { return fail(Errc::corrupt, "a column is damaged"); }

ByteView view(const flatbuffers::Vector<std::uint8_t>* bytes) {
  return bytes == nullptr ? ByteView() : ByteView(bytes->data(), bytes->size());
}

bool find_blocks(ByteView list, std::uint32_t rows, std::vector<ByteView>& blocks) {
  ByteReader in(list);
  blocks.resize((rows + kBlockRows - 1) / kBlockRows);
  for (ByteView& block : blocks) block = in.take(in.varint());
  return in.finished();
}

// Appends a list of `count` integers from 0 to `most`; with `running`, their running sums, which stay within `most`.
bool read_list(ByteView list, std::uint32_t count, std::uint32_t most, bool running, std::vector<std::uint32_t>& out) {
  std::vector<ByteView> blocks;
  if (count > kMaxSplitRows || !find_blocks(list, count, blocks)) return false;
  out.reserve(out.size() + count);
  std::array<std::int64_t, kBlockRows> values;
  std::uint32_t sum = 0;
  for (std::uint32_t first = 0; first < count; first += kBlockRows) {
    ByteReader in(blocks[first / kBlockRows]);
    const std::uint32_t size = std::min(kBlockRows, count - first);
    if (!unpack_block(in, size, values.data())) return false;
    for (const std::int64_t value : std::span(values).first(size)) {
      if (value < 0 || value > most - sum) return false;
      out.push_back(sum + static_cast<std::uint32_t>(value));
      if (running) sum = out.back();
    }
  }
  return true;
}

bool read_integers(ByteReader& in, Vector& out) {
  const auto bounds = unpack_block(in, out.size, out.integers.write());
  if (bounds) out.bounds = *bounds;
  return bounds.has_value();
}

// Only the lowest bit counts, so that even a forged flag is 0 or 1.
bool read_flags(ByteView block, std::uint32_t rows, std::int64_t* out) {
  ByteReader in(block);
  if (!unpack_block(in, rows, out)) return false;
  for (std::size_t i = 0; i < rows; ++i) out[i] &= 1;
  return true;
}

void make_floating(Vector& out) {
  unscale(out.integers.read(), out.size, out.scale, out.reals.write());
  out.floating = true;
}

// A patch that is only a longer decimal, such as 1.9220001, lengthens the others, so the block stays integers.
void apply_patch(std::size_t row, double value, Vector& out) {
  if (!out.floating) {
    const auto decimal = shortest_decimal(value);
    const int scale = decimal ? std::max(out.scale, decimal->scale) : out.scale;
    if (const auto digits = digits_at(value, scale); digits && rescale(out, scale)) {
      out.integers.write()[row] = *digits;
      out.bounds = {std::min(out.bounds.low, *digits), std::max(out.bounds.high, *digits)};
      return;
    }
    make_floating(out);
  }
  out.reals.write()[row] = value;
}

bool read_reals(ByteReader& in, Vector& out) {
  const std::uint8_t scale = in.byte();
  if (!read_integers(in, out)) return false;
  if (scale == kRawBits) {
    std::memcpy(out.reals.write(), out.integers.read(), out.size * sizeof(double));
    out.floating = true;
    return true;
  }
  const std::uint64_t patches = in.varint();
  if (scale > kMaxScale || !out.bounds.within(kMaxDigits) || patches > out.size) return false;
  out.scale = scale;
  for (std::uint64_t i = 0; i < patches; ++i) {
    const std::uint64_t row = in.varint();
    const ByteView bytes = in.take(sizeof(double));
    if (in.failed() || row >= out.size) return false;
    double value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    apply_patch(static_cast<std::size_t>(row), value, out);
  }
  return in.finished();
}

}  // namespace

Result<ColumnReader> ColumnReader::open(ByteView blob) {
  GRIDFOLD_ASSIGN(const auto* column, verified<wire::EncodedColumn>(blob, "a column"));
  if (column->type() > wire::ColumnType::MAX || column->rows() > kMaxSplitRows) return damaged();
  ColumnReader reader;
  reader.type_ = static_cast<Type>(column->type());
  reader.rows_ = column->rows();
  if (reader.type_ == Type::text) {
    if (column->text() == nullptr || !reader.open_text(*column->text())) return damaged();
    return reader;
  }
  const ByteView valid = view(column->valid());
  if (!find_blocks(view(column->values()), reader.rows_, reader.value_blocks_)) return damaged();
  if (!valid.empty() && !find_blocks(valid, reader.rows_, reader.valid_blocks_)) return damaged();
  return reader;
}

bool ColumnReader::open_text(const wire::EncodedText& text) {
  const ByteView stored = view(text.entry_bytes());
  std::string& bytes = dictionary_.bytes;
  if (text.inflated_size() == 0) {
    bytes.assign(stored.begin(), stored.end());
  } else {
    if (text.inflated_size() > kMaxInflatedBytes) return false;
    bytes.resize(text.inflated_size());
    if (ZSTD_decompress(bytes.data(), bytes.size(), stored.data(), stored.size()) != bytes.size()) return false;
  }
  dictionary_.ends = {0};
  const auto size = static_cast<std::uint32_t>(bytes.size());
  return read_list(view(text.entry_lengths()), text.entries(), size, true, dictionary_.ends) &&
         read_list(view(text.run_entries()), text.runs(), text.entries(), false, run_entries_) &&
         read_list(view(text.run_lengths()), text.runs(), rows_, true, run_ends_) && dictionary_.ends.back() == size &&
         (run_ends_.empty() ? 0 : run_ends_.back()) == rows_ &&
         std::ranges::adjacent_find(run_ends_) == run_ends_.end();
}

Result<> ColumnReader::read(std::uint32_t first_row, Vector& out) const {
  const std::uint32_t rows = std::min(kBlockRows, rows_ - first_row);
  if (type_ == Type::text) {
    read_text(first_row, rows, out);
    return {};
  }
  const std::uint32_t block = first_row / kBlockRows;
  out.reset({.type = type_, .size = rows});
  if (type_ == Type::boolean) out.bounds = {0, 1};
  ByteReader in(value_blocks_[block]);
  const bool whole = type_ == Type::real      ? read_reals(in, out)
                     : type_ == Type::boolean ? read_flags(value_blocks_[block], rows, out.integers.write())
                                              : read_integers(in, out);
  if (!whole) return damaged();
  if (valid_blocks_.empty() || valid_blocks_[block].empty()) return {};
  out.nullable = true;
  if (!read_flags(valid_blocks_[block], rows, out.valid.write())) return damaged();
  return {};
}

void ColumnReader::read_text(std::uint32_t first_row, std::uint32_t rows, Vector& out) const {
  out.reset({.type = Type::text, .in_runs = true});
  auto run = static_cast<std::size_t>(std::ranges::upper_bound(run_ends_, first_row) - run_ends_.begin());
  for (std::uint32_t end = 0; end < rows; ++run, ++out.size) {
    end = std::min(run_ends_[run] - first_row, rows);
    out.ends.write()[out.size] = end;
    out.texts.write()[out.size] = dictionary_[run_entries_[run]];
    out.valid.write()[out.size] = run_entries_[run] != 0;
    out.nullable |= run_entries_[run] == 0;
  }
}

Column ColumnReader::all_text() && {
  Column column{.type = Type::text, .dictionary = std::move(dictionary_)};
  const bool nullable = std::ranges::find(run_entries_, 0U) != run_entries_.end();
  column.codes.reserve(rows_);
  for (std::size_t run = 0; run < run_ends_.size(); ++run) {
    column.codes.resize(run_ends_[run], run_entries_[run]);
    if (nullable) column.valid.resize(run_ends_[run], run_entries_[run] != 0);
  }
  return column;
}

Result<Column> ColumnReader::read_all() && {
  if (type_ == Type::text) return std::move(*this).all_text();
  Column column{.type = type_};
  type_ == Type::real ? column.reals.reserve(rows_) : column.integers.reserve(rows_);
  Vector block;
  for (std::uint32_t first = 0; first < rows_; first += kBlockRows) {
    GRIDFOLD_TRY(read(first, block));
    if (type_ == Type::real) {
      if (!block.floating) make_floating(block);
      column.reals.insert(column.reals.end(), block.reals.read(), block.reals.read() + block.size);
    } else {
      column.integers.insert(column.integers.end(), block.integers.read(), block.integers.read() + block.size);
    }
    if (!block.nullable) continue;
    column.valid.resize(rows_, 1);
    for (std::uint32_t i = 0; i < block.size; ++i) column.valid[first + i] = !block.is_null(i);
  }
  return column;
}

}  // namespace gridfold
