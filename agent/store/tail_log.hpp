// A table's newest small writes: whole splits, one after another in a blob of fixed size that is overwritten in place.
// SQLite then allocates nothing, so a write costs the card little more than the pages that it fills.
#pragma once

#include <optional>
#include <vector>

#include "agent/store/split_format.hpp"
#include "agent/store/table_entry.hpp"

namespace gridfold {

inline constexpr std::uint32_t kLogBytes = 256U << 10;  // Part of the format. Every query reads what is used of it.

struct TailLog {
  std::vector<EncodedSplit> batches;
  std::optional<SplitEntry> lost;  // Stands for the batches that fail their checks. It has no id.
};

// `used` is the start of the blob, up to `log.end`; empty where that cannot be read.
[[nodiscard]] TailLog decode_log(const LogEntry& log, ByteView used);

// Whether the next write should make a split of the log. `split_rows` is the most that a split of the table takes.
[[nodiscard]] bool is_full(const LogEntry& log, std::size_t split_rows);
[[nodiscard]] bool has_room(const LogEntry& log, const EncodedSplit& batch);

// Counts `batch` into `log`, and gives the bytes to write at its former end.
[[nodiscard]] Bytes append_batch(LogEntry& log, const EncodedSplit& batch);

}  // namespace gridfold
