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
#include "schema/table_version.hpp"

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
  [[nodiscard]] virtual TableVersion version() const = 0;  // Of the whole table, whatever the scan skips.
};

struct StoredTable {
  TableSchema schema;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

// One process at a time may write, and then no other has the store open: the caller's lock on the folder sees to that.
// Any number may read at once. Access::read writes nothing, and so works on a full or read-only disk.
enum class Access : std::uint8_t { read, write };

class Vault;

// Safe to call from any thread. A write never blocks a read. Rows come in through a Writer.
class Store {
 public:
  // Opens the store in `folder`, which exists; the first write makes its file. The column `node` reads as `node_name`.
  [[nodiscard]] static Result<std::unique_ptr<Store>> open(const std::filesystem::path& folder, std::string node_name,
                                                           Access access = Access::write);
  ~Store();

  [[nodiscard]] const std::filesystem::path& folder() const;

  // From memory, so the event loop may call them.
  [[nodiscard]] std::vector<StoredTable> tables() const;
  [[nodiscard]] std::optional<StoredTable> table(std::string_view name) const;

  // Empty where this node lacks the table. Errc::conflict where it has a scanned column with another type, except that
  // a BIGINT key may be scanned as VARCHAR.
  [[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin(const Scan& scan);

  // Removes a table durably, whole or not at all, and gives the number of its rows. Snapshots keep theirs.
  [[nodiscard]] Result<std::uint64_t> drop(std::string_view name);

 private:
  friend class Writer;
  explicit Store(std::unique_ptr<Vault> vault);

  std::unique_ptr<Vault> vault_;
};

}  // namespace gridfold
