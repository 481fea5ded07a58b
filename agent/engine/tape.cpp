#include "agent/engine/tape.hpp"

#include <algorithm>

#include "agent/columns/spill_codec.hpp"

namespace gridfold::engine {
namespace {

constexpr std::size_t kFewestResidentBlocks = 6;  // One for each place at which a window reads.

}  // namespace

void Tape::append(const Batch& rows) {
  for (std::size_t begin = 0; begin < rows.rows();) {
    if (size_ % kBlockRows == 0) blocks_.push_back({.rows = std::make_unique<Batch>()});
    Batch& last = rows_of(size_ / kBlockRows);
    const std::size_t end = std::min(rows.rows(), begin + kBlockRows - last.rows());
    append_rows(last, rows, begin, end);
    size_ += end - begin;
    begin = end;
    if (size_ % kBlockRows == 0) admit(blocks_.back());
  }
}

void Tape::append_to(Column& out, std::uint32_t column, std::uint64_t begin, std::uint64_t end) {
  while (begin < end) {
    const Cell first = cell(begin, column);
    const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(end - begin, kBlockRows - first.row));
    append_cells(out, *first.column, first.row, first.row + count);
    begin += count;
  }
}

void Tape::forget_before(std::uint64_t row) {
  for (; first_block_ < row / kBlockRows; ++first_block_) {
    if (std::erase(resident_, &blocks_.front()) > 0) charge_.set(charge_.bytes() - blocks_.front().bytes);
    blocks_.pop_front();
  }
}

void Tape::load(Block& block) {
  std::uint64_t offset = block.offset.value_or(0);
  Result<std::vector<Column>> read = status_.and_then([&] { return read_spilled(*spool_, offset); });
  block.rows = std::make_unique<Batch>(read ? Batch{std::move(*read)} : empty_batch(types_));
  if (!read) {
    status_ = Failure(read.error());
    for (Column& column : block.rows->columns) append_null(column, kBlockRows);
  }
  admit(block);
}

void Tape::admit(Block& full) {
  full.bytes = heap_bytes(*full.rows);
  charge_.set(charge_.bytes() + full.bytes);
  resident_.push_back(&full);
  while (resident_.size() > kFewestResidentBlocks && charge_.should_spill()) {
    evict(*std::ranges::min(resident_, {}, &Block::last_use));
  }
}

void Tape::evict(Block& block) {
  if (!block.offset && status_) {
    if (!spool_) spool_ = charge_.budget().make_spool();
    block.offset = spool_->size();
    status_ = spill_columns(block.rows->columns, *spool_);
  }
  block.rows.reset();
  charge_.set(charge_.bytes() - block.bytes);
  std::erase(resident_, &block);
}

}  // namespace gridfold::engine
