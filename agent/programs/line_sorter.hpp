// Sorts any number of lines under the memory cap: by their reducer, then byte by byte. Equal lines spill as one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/engine/sorted_runs.hpp"

namespace gridfold::programs {

struct CountedLine {
  std::uint8_t reducer = 0;
  std::string_view line;
  std::uint32_t count = 1;  // From 1 to kMaxRepeats.
};

inline constexpr std::uint32_t kMaxRepeats = 1U << 30;  // A line that comes more often is given more than once.

class LineSorter {
 public:
  using Sink = std::function<Result<>(const CountedLine& line)>;

  explicit LineSorter(MemoryBudget& budget)
      : charge_(budget), runs_(engine::leading_keys(1), engine::SortedRuns::Ties::anywhere, budget) {}

  [[nodiscard]] Result<> add(const CountedLine& line);

  // `other` is spent.
  [[nodiscard]] Result<> absorb(LineSorter& other);

  // Gives all lines in order, and keeps them.
  [[nodiscard]] Result<> pour(const Sink& sink);

  [[nodiscard]] std::uint64_t bytes() const { return held_bytes() + runs_.bytes(); }

 private:
  struct Entry {
    std::uint64_t head = 0;   // While sorting: the bytes at hand, as a number.
    std::uint32_t begin = 0;  // In `records_`, where each has its size, its reducer and its line.
    std::uint32_t count = 0;
  };

  [[nodiscard]] std::uint64_t held_bytes() const { return records_.size() + entries_.size() * sizeof(Entry); }
  [[nodiscard]] std::string_view record(const Entry& entry) const;
  [[nodiscard]] Result<> keep_under_cap();
  [[nodiscard]] Result<> spill();
  void sort(std::span<Entry> entries, std::size_t depth) const;
  template <class Take>
  [[nodiscard]] Result<> give_held(const Take& take);

  std::string records_;
  std::vector<Entry> entries_;
  MemoryCharge charge_;
  engine::SortedRuns runs_;
  std::uint32_t adopted_files_ = 0;  // Of other sorters' runs.
};

}  // namespace gridfold::programs
