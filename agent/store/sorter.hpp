// Puts any number of rows in order of series, time and origin within bounded memory: an external merge sort.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "agent/columns/spool.hpp"
#include "agent/store/rows.hpp"

namespace gridfold {

class Sorter {
 public:
  // Takes rows [begin, end), which are of one series.
  using RunSink = std::function<Result<>(const Rows& rows, std::size_t begin, std::size_t end)>;

  explicit Sorter(const std::filesystem::path& folder) : spool_(folder) {}

  // Later calls may bring further value columns, after those of earlier calls.
  [[nodiscard]] Result<> add(const Rows& rows);

  // Shows the series and time of every row so far, in pieces that are each in order.
  [[nodiscard]] Result<> for_each_piece(const std::function<Result<>(const Rows& keys)>& visit) const;

  // Gives every row, in order. `values` are those of the widest rows added.
  [[nodiscard]] Result<> merge(std::span<const Field> values, std::uint64_t memory_bytes, const RunSink& sink);

 private:
  // A stretch of the spool: encoded blocks of rows, all in order.
  struct Sequence {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::size_t block_bytes = 0;  // Of its largest block, decoded.
  };
  class Cursor;

  [[nodiscard]] Result<> write(Rows& block, const Rows& rows, std::size_t begin, std::size_t end, Sequence& sequence);
  [[nodiscard]] Result<> flush(Rows& block, Sequence& sequence);
  [[nodiscard]] Result<> merge_sequences(std::span<const Sequence> sequences, const RunSink& sink) const;

  Spool spool_;
  std::vector<Sequence> sequences_;
  std::tuple<std::string, std::int64_t, std::int64_t> last_;  // The row that ends the last sequence.
};

}  // namespace gridfold
