// A split as it is stored: one encoded blob a column, and a manifest whose hash is its name.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "agent/columns/table.hpp"
#include "agent/store/rows.hpp"

namespace gridfold {

namespace wire {
struct Manifest;
}  // namespace wire

enum class SplitId : std::int64_t {};  // Local to one store.
using SplitName = std::array<std::uint8_t, 16>;

// A reading can be in a split only if its series and its time are both within these.
struct Extent {
  std::string first_series;
  std::string last_series;
  std::int64_t first_time = 0;
  std::int64_t last_time = 0;
};

[[nodiscard]] Extent extent_of(const Rows& sorted);

struct EncodedSplit {
  SplitName name{};
  Bytes manifest;
  std::vector<Bytes> blobs;
  Extent extent;
  std::uint32_t rows = 0;
  std::uint64_t bytes = 0;
};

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

  [[nodiscard]] std::uint32_t rows() const;
  [[nodiscard]] BlobRef blob(std::string_view column) const;
  [[nodiscard]] bool may_hold(const ColumnRange& range) const;

 private:
  explicit Manifest(const wire::Manifest* manifest) : manifest_(manifest) {}
  const wire::Manifest* manifest_;
};

// The column that orders a series: `ts`, or a text table's `line_number`.
[[nodiscard]] Field time_field(const TableSchema& schema);

// `rows` are in order, distinct and not empty, and have the value columns of `schema`.
[[nodiscard]] EncodedSplit encode_split(const Rows& rows, const TableSchema& schema);

// The series column of `rows` rows, from their stored key columns.
[[nodiscard]] Column series_from(std::span<const Column> key, std::size_t rows);

// A BIGINT key column as the VARCHAR that it has since become.
[[nodiscard]] Column ids_as_text(const Column& ids);

}  // namespace gridfold
