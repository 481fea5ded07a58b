// The fleet's tables as this node last surveyed them. It may be stale: every node checks a plan against its own table.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "agent/columns/table.hpp"

namespace gridfold {

// Adds one node's table to `tables`. A table that clashes with the one there is left out; the clash is reported, with
// the node's name, to the jobs that read it.
void add_table(std::vector<TableSchema>& tables, const TableSchema& table);

// Safe to use from any thread.
class Catalog {
 public:
  [[nodiscard]] std::vector<TableSchema> tables() const {
    const std::scoped_lock lock(mutex_);
    return tables_;
  }

  void replace(std::vector<TableSchema> tables) {
    const std::scoped_lock lock(mutex_);
    tables_ = std::move(tables);
  }

 private:
  mutable std::mutex mutex_;
  std::vector<TableSchema> tables_;
};

}  // namespace gridfold
