// The partial of a streaming job: what mappers wrote, bound for its reducers, and what they counted.
#pragma once

#include <array>

#include "agent/programs/line_sorter.hpp"

namespace gridfold::programs {

inline constexpr std::uint32_t kMaxReducers = 256;  // What a byte tells apart.

// Of its pieces: a key, the rest of its line and how often that came; or a counter, NULL and its amount.
inline constexpr std::array kShuffleTypes{Type::text, Type::text, Type::integer};

// Up to the first tab, or all of it.
[[nodiscard]] inline std::string_view key_of(std::string_view line) { return line.substr(0, line.find('\t')); }

class LineShuffle {
 public:
  LineShuffle(std::uint32_t reducers, MemoryBudget& budget) : lines(budget), reducers_(reducers) {}

  [[nodiscard]] Result<> add(std::string_view line, std::uint32_t count = 1);
  [[nodiscard]] Result<> absorb(LineShuffle& other);
  [[nodiscard]] Result<> encode(const PieceSink& sink);
  [[nodiscard]] Result<> merge(ByteView piece);

  LineSorter lines;
  Counters counters;

 private:
  std::uint32_t reducers_;
};

}  // namespace gridfold::programs
