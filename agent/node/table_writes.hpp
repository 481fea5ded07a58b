// Imports and drops at one node, of readings and of reference tables, one at a time. Not for the event loop's thread.
#pragma once

#include <mutex>

#include "agent/api/service.hpp"
#include "agent/engine/memory_budget.hpp"
#include "agent/node/recorded_tables.hpp"
#include "agent/node/reference_desk.hpp"
#include "agent/store/collector.hpp"

namespace gridfold {

class TableWrites {
 public:
  struct Parts {
    EventLoop& loop;
    Store& store;
    MemoryBudget& budget;
    const CopyBook& copy_book;
    ReferenceDesk& references;  // Reached only through `loop`.
    Collector* collector;       // Only an agent has one.
    RecordedTables* recorded;   // Only in a cluster.
    bool is_client;
    std::function<void()> after_write;
  };

  explicit TableWrites(Parts node) : node_(std::move(node)) {}

  // As Service's.
  [[nodiscard]] Result<ImportSummary> import(const ImportRequest& request, const ByteSource& source);
  [[nodiscard]] Result<std::uint64_t> drop(const std::string& table);

  // As ReferenceDesk's `fetch` or `held`, and `put`.
  [[nodiscard]] ReferenceTables reference_tables(bool newest);
  [[nodiscard]] Result<> put_reference(const std::string& name, const ReferencePtr& table);

  [[nodiscard]] bool is_busy() { return !std::unique_lock(importing_, std::try_to_lock); }  // From any thread.

 private:
  [[nodiscard]] Result<ImportSummary> import_reference(const ImportRequest& request, const ByteSource& source);

  Parts node_;
  std::mutex importing_;
};

}  // namespace gridfold
