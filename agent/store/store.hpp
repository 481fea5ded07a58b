// A node's own tables, in one SQLite file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "agent/columns/codec.hpp"
#include "agent/columns/table.hpp"
#include "agent/store/split_entry.hpp"
#include "schema/result.hpp"
#include "schema/table_version.hpp"

namespace gridfold {

struct SplitSize {
  std::uint32_t rows = 0;
  std::uint32_t bytes = 0;  // Of the scanned columns, encoded.
  SplitName name{};
};

// The splits and tail batches that a scan needs, as they stood when pinned, whatever is written later. Each reading is
// in exactly one of them. It must not outlive its store. Any number of threads may read at once.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
  [[nodiscard]] virtual std::span<const SplitSize> splits() const = 0;
  [[nodiscard]] virtual Result<Split> read(std::size_t index) const = 0;                   // Checks checksums.
  [[nodiscard]] virtual std::span<const ColumnRange> bounds(std::size_t index) const = 0;  // Of Scan::ranked.
  [[nodiscard]] virtual TableVersion version() const = 0;  // Of the whole table, whatever the scan skips.

  // Gives the series of each split that is not in `seen`, which then holds just this snapshot's splits. A split counts
  // as seen where one with the same readings was, whatever their values. It reads one small blob of each, and no
  // column.
  using Seen = std::set<std::uint64_t>;
  [[nodiscard]] virtual Result<> for_each_unseen_span(
      Seen& seen, const std::function<Result<>(const SeriesSpan&)>& visit) const = 0;
};

struct StoredTable {
  TableSchema schema;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::int64_t written_at = 0;  // Of the last change, by the node's clock unless that has gone back or leapt.
};

// A split that fails its checks.
struct Damage {
  std::string table;
  SplitName name{};
  std::uint32_t rows = 0;
  Extent extent;
  std::string message;  // Names the node, the table, the series and the times.
};

inline constexpr std::string_view kDamageCure =
    "if no copy repairs it, give it up there with gridfold check --discard, or restore a backup";

struct Quota {
  std::uint64_t bytes = 0;                      // 0 for none.
  std::set<std::string, std::less<>> yielding;  // Tables whose oldest splits are deleted to make room.
};

struct DiskUse {
  std::uint64_t free_bytes = 0;
  std::uint64_t used_bytes = 0;  // What counts against the quota.
  std::uint64_t quota_bytes = 0;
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
                                                           Access access = Access::write, Quota quota = {});
  ~Store();

  [[nodiscard]] const std::filesystem::path& folder() const;
  [[nodiscard]] const std::string& node_name() const;

  // From memory, so the event loop may call them.
  [[nodiscard]] std::vector<StoredTable> tables() const;
  [[nodiscard]] std::optional<StoredTable> table(std::string_view name) const;
  [[nodiscard]] std::vector<Damage> damaged() const;  // Found since opening, and not yet put right.
  [[nodiscard]] DiskUse disk_use() const;

  // Empty where this node lacks the table. Errc::conflict where it has a scanned column with another type, except that
  // a BIGINT key may be scanned as VARCHAR.
  [[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin(const Scan& scan);

  // Removes a table durably, whole or not at all, and gives the number of its rows. Snapshots keep theirs.
  [[nodiscard]] Result<std::uint64_t> drop(std::string_view name);

 private:
  friend class Eraser;
  friend class StoreShelf;
  friend class Upkeep;
  friend class Writer;
  explicit Store(std::unique_ptr<Vault> vault);

  std::unique_ptr<Vault> vault_;
};

}  // namespace gridfold
