#include "agent/engine/sorted_runs.hpp"

#include <algorithm>
#include <iterator>

#include "agent/columns/spill_codec.hpp"

namespace gridfold::engine {
namespace {

// A merge holds one block of each run, so under the default cap one pass takes some two hundred runs.
constexpr std::size_t kRunBlockBytes = 48 << 10;

}  // namespace

class SortedRuns::Merge final : public BatchStream {
 public:
  Merge(std::span<const Run> runs, std::vector<SortKey> order, Ties ties, MemoryBudget& budget)
      : order_(std::move(order)), ties_(ties), charge_(budget) {
    for (const Run& run : runs) {
      cursors_.push_back({run});
      charge_.set(charge_.bytes() + run.block_bytes);
    }
  }

  Result<> start() {
    for (Cursor& cursor : cursors_) {
      heap_.push_back(&cursor);
      GRIDFOLD_TRY(put_back());
    }
    return {};
  }

  Result<Batch> next() override {
    Batch out;
    for (std::size_t bytes = 0; !heap_.empty();) {
      const Cursor& least = *heap_.front();
      const bool full = out.rows() >= kBatchRows || bytes >= kBatchBytes;
      if (full && (ties_ == Ties::anywhere || compare_rows(out, out.rows() - 1, least.block, least.row, order_) != 0)) {
        break;
      }
      std::ranges::pop_heap(heap_, Later{order_});
      Cursor& cursor = *heap_.back();
      const std::size_t end = full ? cursor.row + 1 : end_of_lead(cursor, kBatchRows - out.rows());
      append_rows(out, cursor.block, cursor.row, end);
      bytes += (end - cursor.row) * cursor.bytes_per_row;
      cursor.row = end;
      GRIDFOLD_TRY(put_back());
    }
    return out;
  }

 private:
  struct Cursor {
    Run rest;
    Batch block;
    std::size_t row = 0;
    std::size_t bytes_per_row = 0;
  };

  struct Later {
    std::span<const SortKey> order;
    bool operator()(const Cursor* a, const Cursor* b) const {
      return compare_rows(a->block, a->row, b->block, b->row, order) > 0;
    }
  };

  // Where the rows of `cursor`, which is out of the heap, stop being the least. Runs often lead for long stretches.
  [[nodiscard]] std::size_t end_of_lead(const Cursor& cursor, std::size_t most) const {
    const std::size_t limit = std::min(cursor.block.rows(), cursor.row + most);
    if (heap_.size() == 1) return limit;
    const Cursor& rival = *heap_.front();
    std::size_t end = cursor.row + 1;
    for (std::size_t step = 1; end + step <= limit; step *= 2) {
      if (compare_rows(cursor.block, end + step - 1, rival.block, rival.row, order_) > 0) break;
      end += step;
    }
    return end;
  }

  // Returns the last cursor of `heap_` to its place, unless its run is over.
  Result<> put_back() {
    Cursor& cursor = *heap_.back();
    if (cursor.row == cursor.block.rows()) {
      if (cursor.rest.begin == cursor.rest.end) {
        cursor = {};
        heap_.pop_back();
        return {};
      }
      GRIDFOLD_ASSIGN(cursor.block.columns, read_spilled(*cursor.rest.spool, cursor.rest.begin));
      cursor.row = 0;
      cursor.bytes_per_row = static_cast<std::size_t>(heap_bytes(cursor.block)) / cursor.block.rows();
    }
    std::ranges::push_heap(heap_, Later{order_});
    return {};
  }

  std::vector<SortKey> order_;
  Ties ties_;
  MemoryCharge charge_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;
};

Result<> SortedRuns::add(const Batch& batch, RowNumbers rows) {
  if (rows.empty()) return {};
  if (!spool_) spool_ = budget_.make_spool();
  if (last_row_.rows() == 0 || compare_rows(last_row_, 0, batch, rows.front(), order_) > 0) {
    runs_.push_back({spool_, spool_->size()});
  }
  last_row_ = take_rows(batch, batch.columns.size(), rows.last(1));
  Run& run = runs_.back();
  while (!rows.empty()) {
    const Batch block = take_rows(batch, batch.columns.size(), take_fitting(batch, rows, kRunBlockBytes));
    GRIDFOLD_TRY(spill_columns(block.columns, *spool_));
    run.block_bytes = std::max(run.block_bytes, heap_bytes(block));
    bytes_ += heap_bytes(block);
  }
  run.end = spool_->size();
  return {};
}

void SortedRuns::absorb(SortedRuns& other) {
  std::ranges::move(std::exchange(other.runs_, {}), std::inserter(runs_, runs_.begin()));
  bytes_ += std::exchange(other.bytes_, 0);
  other.last_row_ = {};
}

// The oldest runs, as many as memory holds a block of.
std::vector<SortedRuns::Run> SortedRuns::take_mergeable() {
  auto end = runs_.begin();
  for (std::uint64_t bytes = 0; end != runs_.end() && (end - runs_.begin() < 2 || bytes < budget_.cap() / 6); ++end) {
    bytes += end->block_bytes;
  }
  std::vector<Run> taken(runs_.begin(), end);
  runs_.erase(runs_.begin(), end);
  return taken;
}

Result<StreamPtr> SortedRuns::merge() {
  while (true) {
    spool_.reset();  // A file is closed, and its room freed, with the last of its runs.
    last_row_ = {};
    auto merged = std::make_unique<Merge>(take_mergeable(), order_, ties_, budget_);
    GRIDFOLD_TRY(merged->start());
    if (runs_.empty()) {
      bytes_ = 0;
      return merged;
    }
    GRIDFOLD_TRY(merged->pour([&](const Batch& batch) { return add(batch, first_numbers(batch.rows())); }));
  }
}

}  // namespace gridfold::engine
