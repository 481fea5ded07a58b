// Window functions. To add one, write its kernel and give it a line in the table at the end of the same file.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "agent/engine/sliding_aggregate.hpp"

namespace gridfold::engine {

// What a kernel sees of the row whose value is asked for. It may read any row of the partition.
struct WindowRow {
  Tape& tape;
  std::span<const std::uint32_t> columns;  // Of the arguments.
  std::uint64_t row = 0;
  RowSpan partition;
  RowSpan peers;                 // The rows that tie with it in the window's order.
  std::uint64_t peer_group = 0;  // Counts those from 1.
  RowSpan frame;

  [[nodiscard]] Cell at(std::size_t argument, std::uint64_t other_row) const {
    return tape.cell(other_row, columns[argument]);
  }
  [[nodiscard]] Cell operator[](std::size_t argument) const { return at(argument, row); }
  [[nodiscard]] bool is_first() const { return row == partition.begin; }

  // The first row from `from` on whose argument is not NULL; failing that, the partition's end.
  [[nodiscard]] std::uint64_t next_known(std::size_t argument, std::uint64_t from) const {
    while (from < partition.end && at(argument, from).is_null()) ++from;
    return from;
  }
};

// Appends one value. It is called for every row in turn, and may remember what it has seen.
using WindowKernel = std::function<void(const WindowRow& at, Column& out)>;

struct WindowFunction {
  Signature signature;
  WindowKernel kernel;  // Each use takes a copy.

  // What it reads: any row, its frame, or the row as far away as its second argument says, by default 1.
  enum class Reach : std::uint8_t { partition, frame, distance };
  Reach reach = Reach::partition;
};

// Overloads of a name come narrowest first. Names that SQL cannot spell as a call start with `$`.
[[nodiscard]] std::span<const WindowFunction> window_functions();

// The parts of the table, one a file.
[[nodiscard]] std::vector<WindowFunction> ranking_functions();
[[nodiscard]] std::vector<WindowFunction> register_functions();
[[nodiscard]] std::vector<WindowFunction> curve_functions();

}  // namespace gridfold::engine
