#include "agent/engine/sorted_runs.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include "agent/columns/spill_codec.hpp"

namespace gridfold::engine {
namespace {

// A merge holds one block of each run, so under the default cap one pass takes some two hundred runs.
constexpr std::size_t kRunBlockBytes = 48 << 10;

}  // namespace

// Each step takes from every run the rows up to some bar, and those of a batch are then sorted as a whole. That is far
// quicker than comparing the runs row by row.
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
    for (Cursor& cursor : cursors_) GRIDFOLD_TRY(cursor.load());
    return {};
  }

  Result<Batch> next() override {
    Batch out;
    Batch bar;
    std::size_t most = kBatchRows;
    while (!cursors_.empty()) {
      for (const Cursor& cursor : cursors_) most = std::min(most, 1 + kBatchBytes / cursor.bytes_per_row);
      if (2 * out.rows() >= most) break;
      bar = plan_step(most - out.rows());
      for (Cursor& cursor : cursors_) GRIDFOLD_TRY(cursor.move_rows(cursor.share, out));
      std::erase_if(cursors_, std::mem_fn(&Cursor::is_over));
    }
    if (ties_ == Ties::together) GRIDFOLD_TRY(take_ties(bar, out));
    const std::vector<std::uint32_t> rows = sorted_rows(out, order_, out.rows());
    if (std::ranges::is_sorted(rows)) return out;
    return take_rows(out, out.columns.size(), rows);
  }

 private:
  struct Cursor {
    Run rest;
    Batch block;
    std::size_t row = 0;
    std::size_t bytes_per_row = 0;
    std::size_t share = 0;  // Its rows in the step at hand.

    [[nodiscard]] bool is_over() const { return row == block.rows(); }
    [[nodiscard]] std::size_t reach(std::size_t quota) const { return std::min(block.rows(), row + quota); }

    Result<> load() {
      GRIDFOLD_ASSIGN(block.columns, read_spilled(*rest.spool, rest.begin));
      row = 0;
      bytes_per_row = 1 + static_cast<std::size_t>(heap_bytes(block)) / block.rows();
      return {};
    }

    Result<> move_rows(std::size_t count, Batch& out) {
      if (count > 0) append_rows(out, block, row, row + count);
      row += count;
      return is_over() && rest.begin != rest.end ? load() : Result<>();
    }
  };

  // The least of the rows that lie `quota` rows on in each run, or at the end of its block.
  [[nodiscard]] Batch bar_at(std::size_t quota) const {
    const Cursor& least = *std::ranges::min_element(cursors_, [&](const Cursor& a, const Cursor& b) {
      return compare_rows(a.block, a.reach(quota) - 1, b.block, b.reach(quota) - 1, order_) < 0;
    });
    Batch bar;
    append_rows(bar, least.block, least.reach(quota) - 1, least.reach(quota));
    return bar;
  }

  [[nodiscard]] std::size_t share_of(const Cursor& cursor, const Batch& bar, std::size_t quota) const {
    const auto is_due = [&](std::size_t row) {
      return row < cursor.reach(quota) && compare_rows(cursor.block, row, bar, 0, order_) <= 0;
    };
    return is_due(cursor.row) ? last_of_stretch(cursor.row, is_due) + 1 - cursor.row : 0;
  }

  // Sets the shares, so that together they fit `room` unless each is one row. Gives their bar.
  Batch plan_step(std::size_t room) {
    for (std::size_t quota = room;;) {
      Batch bar = bar_at(quota);
      std::size_t total = 0;
      for (Cursor& cursor : cursors_) total += cursor.share = share_of(cursor, bar, quota);
      if (total <= room || quota == 1) return bar;
      quota = std::max<std::size_t>(1, std::ranges::max_element(cursors_, {}, &Cursor::share)->share * room / total);
    }
  }

  Result<> take_ties(const Batch& bar, Batch& out) {
    for (Cursor& cursor : cursors_) {
      while (!cursor.is_over() && compare_rows(cursor.block, cursor.row, bar, 0, order_) == 0) {
        GRIDFOLD_TRY(cursor.move_rows(1, out));
      }
    }
    std::erase_if(cursors_, std::mem_fn(&Cursor::is_over));
    return {};
  }

  std::vector<SortKey> order_;
  Ties ties_;
  MemoryCharge charge_;
  std::vector<Cursor> cursors_;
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
