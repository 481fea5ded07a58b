// The one path into the store: rows in any order and any number, published all at once or not at all.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/store/rows.hpp"
#include "agent/store/sorter.hpp"
#include "agent/store/store.hpp"

namespace gridfold {

class StoreFile;

// Two values for one column of one reading.
struct Clash {
  struct Claim {
    std::int64_t origin;  // Rows::kStored for the store's own.
    std::string value;
  };
  std::vector<std::string_view> ids;  // One for each column of stored_key.
  std::int64_t time;
  std::string_view column;
  Claim earlier;
  Claim later;
};

// What a row did to a reading that was there before it.
enum class RowOutcome : std::uint8_t { repeated, extended, replaced };

struct WriteOptions {
  std::uint64_t merge_bytes = 16 * kMegabyte;  // For merging; packing a split takes about as much again.

  // Words the refusal of a clash. Without it, the later value replaces the earlier. NULL never clashes or replaces.
  std::function<Failure(const Clash&)> refuse;
  bool earlier_stays = false;  // In place of either.

  // A series whose stored rows go, so that the new rows are all that it has.
  std::optional<std::string> dropped_series;

  // Stored rows before this time go, in the splits that the write touches.
  std::optional<std::int64_t> dropped_before;

  // The first and last of the times whose stored rows go, so that the new rows are all that they have.
  std::optional<std::pair<std::int64_t, std::int64_t>> dropped_times;

  // Hears the origin of each row that adds no reading. An error ends the write.
  std::function<Result<>(std::int64_t origin, RowOutcome)> on_overlap;

  // Called with the table's new schema once nothing else can refuse the rows. An error ends the write.
  std::function<Result<>(const TableSchema&)> approve;
};

// Each added row counts in one of the first four.
struct WriteCounts {
  std::uint64_t added = 0;
  std::uint64_t repeated = 0;
  std::uint64_t extended = 0;  // Gave a reading values where it had none.
  std::uint64_t replaced = 0;
  std::uint64_t dropped = 0;  // Stored rows.

  void count(RowOutcome outcome) {
    ++(outcome == RowOutcome::replaced ? replaced : outcome == RowOutcome::extended ? extended : repeated);
  }
};

// One thread uses it at a time. Until `commit` it holds no lock, and leaves no trace.
class Writer {
 public:
  explicit Writer(Store& store);

  // Every call brings the same value columns. Origins are above Rows::kStored.
  [[nodiscard]] Result<> add(const Rows& rows);

  // Ends the writer, and blocks until the rows are durable; commits take turns. `schema` lists the rows' value columns
  // in order, has a BIGINT key only where every id is_numeric_id, and is united with the stored one.
  [[nodiscard]] Result<WriteCounts> commit(const TableSchema& schema, const WriteOptions& options);

 private:
  [[nodiscard]] bool is_brief() const;
  [[nodiscard]] Result<WriteCounts> revise(StoreFile& file, std::unique_lock<std::mutex>& turn,
                                           const TableSchema& schema, const WriteOptions& options);

  Vault& vault_;
  Sorter sorter_;
  std::uint64_t rows_ = 0;
};

}  // namespace gridfold
