// An aggregate over a frame that slides along a tape, in constant time a row. Nothing is ever subtracted, so any
// aggregate will do and sums do not drift. The frame is cut in two: rows enter the state of the back, and leave the
// front, for each of whose rows the state of all from there to the cut is ready.
#pragma once

#include "agent/engine/row_feeder.hpp"

namespace gridfold::engine {

// From `begin` until just before `end`.
struct RowSpan {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

class SlidingAggregate {
 public:
  SlidingAggregate(const Aggregate& aggregate, Tape& tape, std::vector<std::uint32_t> arguments);

  [[nodiscard]] Result<> append_result(RowSpan frame, Column& out);

 private:
  void add_row(std::uint32_t state, std::uint64_t row);
  void cut_at_end(std::uint64_t begin);
  [[nodiscard]] RowSpan chunk_rows(std::uint32_t chunk) const;
  [[nodiscard]] std::uint32_t state_from(std::uint64_t row);

  std::unique_ptr<Accumulator> states_;
  Tape& tape_;
  std::vector<std::uint32_t> arguments_;
  std::vector<Cell> cells_;
  RowFeeder feeder_;

  RowSpan frame_;
  RowSpan front_;  // As it was when it was cut. The back follows it.
  std::optional<std::uint32_t> open_chunk_;
};

}  // namespace gridfold::engine
