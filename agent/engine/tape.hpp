// Rows that are appended once and read in any order. Blocks that the memory cap has no room for wait on disk.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "agent/engine/memory_budget.hpp"
#include "agent/engine/sort.hpp"

namespace gridfold::engine {

struct Cell {
  const Column* column = nullptr;
  std::size_t row = 0;

  [[nodiscard]] bool is_null() const { return column->is_null(row); }
  [[nodiscard]] double real() const { return column->reals[row]; }
  [[nodiscard]] std::int64_t integer() const { return column->integers[row]; }
  void append_to(Column& out) const { append_cell(out, *column, row); }
  [[nodiscard]] int compare(const Cell& other, const SortKey& key = {}) const {
    return compare_cells(*column, row, *other.column, other.row, key);
  }
};

// After the disk has failed it, cells may read as NULL. Ask for `status` before handing on what was made of them.
class Tape {
 public:
  Tape(std::vector<Type> types, MemoryBudget& budget) : types_(std::move(types)), charge_(budget) {}

  [[nodiscard]] const std::vector<Type>& types() const { return types_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] const Result<>& status() const { return status_; }

  void append(const Batch& rows);

  // No row before `row` will be read again.
  void forget_before(std::uint64_t row);

  // It lasts for two more calls.
  [[nodiscard]] Cell cell(std::uint64_t row, std::uint32_t column) {
    return {&rows_of(row / kBlockRows).columns[column], static_cast<std::size_t>(row % kBlockRows)};
  }

  void append_to(Column& out, std::uint32_t column, std::uint64_t begin, std::uint64_t end);

 private:
  struct Block {
    std::unique_ptr<Batch> rows;  // Null while it is only on disk.
    std::optional<std::uint64_t> offset;
    std::uint64_t bytes = 0;  // That are charged for it.
    std::uint64_t last_use = 0;
  };

  Batch& rows_of(std::uint64_t number) {
    Block& block = blocks_[static_cast<std::size_t>(number - first_block_)];
    block.last_use = ++uses_;
    if (!block.rows) load(block);
    return *block.rows;
  }
  void load(Block& block);
  void admit(Block& full);
  void evict(Block& block);

  std::vector<Type> types_;
  MemoryCharge charge_;
  std::shared_ptr<Spool> spool_;
  std::deque<Block> blocks_;
  std::vector<Block*> resident_;  // The full blocks that are in memory.
  std::uint64_t first_block_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t uses_ = 0;
  Result<> status_;
};

}  // namespace gridfold::engine
