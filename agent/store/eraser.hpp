// Carries out one DELETE or DROP TABLE on a store, in short commits, so that live writes come in between.
#pragma once

#include <set>

#include "agent/store/store.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

// One thread uses it at a time. The store outlives it.
class Eraser {
 public:
  Eraser(Store& store, Deletion deletion) : store_(store), vault_(*store.vault_), deletion_(std::move(deletion)) {}

  // At most one durable commit. True once the table has had no such row left. After an error, earlier steps stay done.
  [[nodiscard]] Result<bool> step();

  [[nodiscard]] std::uint64_t rows() const { return rows_; }  // Deleted so far.
  [[nodiscard]] bool found_table() const { return found_table_; }

 private:
  class Step;

  Store& store_;
  Vault& vault_;
  const Deletion deletion_;
  std::set<SplitName> spared_;  // Splits that are known to have no such row.
  std::uint64_t rows_ = 0;
  bool found_table_ = false;
};

}  // namespace gridfold
