// A node's own tables, in one SQLite file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/columns/codec.hpp"
#include "agent/columns/table.hpp"
#include "schema/result.hpp"

namespace gridfold {

struct SplitSize {
  std::uint32_t rows = 0;
  std::uint32_t bytes = 0;  // Of the scanned columns, encoded.
};

// The splits and tail batches that a scan needs, as they stood when pinned, whatever is written later. Each reading is
// in exactly one of them. It must not outlive its store. Any number of threads may read at once.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
  [[nodiscard]] virtual std::span<const SplitSize> splits() const = 0;
  [[nodiscard]] virtual Result<Split> read(std::size_t index) const = 0;  // Checks checksums.
};

struct StoredTable {
  TableSchema schema;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

// Safe to call from any thread. A write never blocks a read.
class Store {
 public:
  // Opens or creates the store in `folder`, which exists. `node_name` is what the column `node` reads as.
  [[nodiscard]] static Result<std::unique_ptr<Store>> open(const std::filesystem::path& folder, std::string node_name);
  ~Store();

  // From memory, so the event loop may call it.
  [[nodiscard]] std::vector<StoredTable> tables() const;

  // Empty where this node lacks the table. Errc::conflict where it has a scanned column with another type.
  [[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin(const Scan& scan);
};

}  // namespace gridfold
