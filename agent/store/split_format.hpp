// A split as it is stored: one encoded blob a column, and a manifest whose hash is its name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/columns/table.hpp"
#include "agent/store/rows.hpp"
#include "agent/store/split_entry.hpp"

namespace gridfold {

namespace wire {
struct Manifest;
}  // namespace wire

[[nodiscard]] Extent extent_of(const Rows& sorted);

class Manifest;

struct EncodedSplit {
  SplitName name{};
  Bytes manifest;
  std::vector<Bytes> blobs;  // The columns, then the runs.
  Extent extent;
  std::uint32_t rows = 0;
  std::uint64_t bytes = 0;

  void take_totals(const Manifest& own);  // Sets the three fields above.
};

[[nodiscard]] SplitName name_of(ByteView manifest);

// Stands for a split whose contents are lost. It fails every check.
[[nodiscard]] inline EncodedSplit stub_of(const SplitEntry& lost) {
  return {.name = lost.name, .extent = lost.extent, .rows = lost.rows, .bytes = lost.bytes};
}

// For each series of a split, in order, the times of its first and last readings.
struct Runs {
  Column series;
  std::vector<std::int64_t> first_times;
  std::vector<std::int64_t> last_times;
};

[[nodiscard]] Result<Runs> decode_runs(ByteView blob);

// Where a column's blob is in its split, and what it must be.
struct BlobRef {
  std::uint64_t checksum = 0;
  std::uint32_t bytes = 0;  // 0 where the split lacks the column.
  std::uint16_t index = 0;
  Type type = Type::real;

  [[nodiscard]] bool matches(ByteView blob) const;
};

// A checked view of a manifest's bytes, which must outlive it.
class Manifest {
 public:
  [[nodiscard]] static Result<Manifest> open(ByteView bytes, ByteView name);

  [[nodiscard]] const SplitName& name() const { return name_; }
  [[nodiscard]] std::uint32_t rows() const;
  [[nodiscard]] BlobRef blob(std::string_view column) const;
  [[nodiscard]] BlobRef runs() const;
  [[nodiscard]] std::vector<BlobRef> blobs() const;                    // All of them.
  [[nodiscard]] bool vouches_for(std::span<const Bytes> blobs) const;  // Against forgery, which checksums do not show.
  [[nodiscard]] Extent extent() const;
  [[nodiscard]] ColumnRange bounds(const std::string& column) const;  // Of its values that are not NULL, where known.
  [[nodiscard]] bool may_hold(const ColumnRange& range) const;

 private:
  Manifest(const wire::Manifest* manifest, const SplitName& name) : manifest_(manifest), name_(name) {}
  const wire::Manifest* manifest_;
  SplitName name_;
};

// The column that orders a series: `ts`, or a text table's `line_number`.
[[nodiscard]] Field time_field(const TableSchema& schema);

// `rows` are in order, distinct and not empty, and have the value columns of `schema`.
[[nodiscard]] EncodedSplit encode_split(const Rows& rows, const TableSchema& schema);

// A sound split, with a new manifest and name if it is of format 1.
[[nodiscard]] Result<EncodedSplit> in_current_format(EncodedSplit split);

// A split's rows with their origin Rows::kStored, and with the value columns of `schema`.
[[nodiscard]] Result<Rows> rows_of(const EncodedSplit& split, const TableSchema& schema);

// From the stored key columns, as text.
[[nodiscard]] Column series_from(std::span<const Column> key, std::size_t rows);

// In one piece. Unpacking checks every byte against the split's name and checksums.
[[nodiscard]] Bytes pack_split(const EncodedSplit& split);
[[nodiscard]] Result<EncodedSplit> unpack_split(ByteView packed);

// A BIGINT key column as the VARCHAR that it has since become.
[[nodiscard]] Column ids_as_text(const Column& ids);

}  // namespace gridfold
