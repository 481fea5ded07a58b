// What a job's owner asks of the cluster record. The calls block, and are made off the event loop's thread.
#pragma once

#include <functional>
#include <vector>

#include "agent/columns/table.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

// Only for a job that is not local.
struct RecordCalls {
  std::function<std::vector<TableSchema>()> tables;  // Each as its first import defined it.
  std::function<Result<Deletions>(const std::string& table)> deletions;
  std::function<Result<>(const Deletion& deletion)> record;
};

}  // namespace gridfold
