// Makes one reading of the rows that share a series and a time, and cuts the readings into a split's worth each.
#pragma once

#include <functional>
#include <vector>

#include "agent/store/rows.hpp"
#include "agent/store/writer.hpp"

namespace gridfold {

// How many readings of such a table a split takes.
[[nodiscard]] Capacity split_capacity(const TableSchema& schema);

class Packer {
 public:
  using Sink = std::function<Result<>(const Rows& readings)>;

  // `schema` and `options` must outlive it.
  Packer(const TableSchema& schema, const WriteOptions& options, Sink sink);

  // Rows [begin, end) are of one series, and come in order of series, time and origin over all calls.
  [[nodiscard]] Result<> add(const Rows& rows, std::size_t begin, std::size_t end);
  [[nodiscard]] Result<WriteCounts> finish();

 private:
  [[nodiscard]] Result<> add_distinct(const Rows& rows, std::size_t begin, std::size_t end);
  [[nodiscard]] Result<> combine_with_last(const Rows& rows, std::size_t row);

  const TableSchema& schema_;
  const WriteOptions& options_;
  const Sink sink_;
  const Capacity capacity_;
  Rows packed_;  // Given up only when a further reading needs room, since its last one may still gain values.
  WriteCounts counts_;
};

}  // namespace gridfold
