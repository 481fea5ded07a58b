// Aggregate functions. To add one, write its state (see accumulator.hpp) and give it a line in its file's table.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "agent/engine/columns.hpp"
#include "agent/engine/segments.hpp"
#include "agent/engine/value.hpp"
#include "schema/result.hpp"

namespace gridfold::engine {

// One block of an aggregate's input, and room to work on it.
struct Feed {
  Segments segments;
  const std::uint32_t* groups = nullptr;     // For each segment.
  const std::int64_t* counts = nullptr;      // For each segment, its rows in `mask`.
  Mask mask = nullptr;                       // Leaves out rows that are filtered, or have a NULL argument.
  std::span<const Vector* const> arguments;  // One value a row.
  Reducer& reducer;
  Vector& scratch;
};

// One aggregate's state for every group.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  virtual void resize(std::uint32_t groups) = 0;
  virtual void update(const Feed& feed) = 0;
  virtual void clear(std::uint32_t group) = 0;
  virtual void combine(std::uint32_t group, std::uint32_t with) = 0;  // Changes only the first.

  // Appends the states of some groups, as columns whose types never vary and that hold no NULL.
  virtual void save(RowNumbers groups, Batch& out) const = 0;

  // Adds a block of saved states, which are at the front of `columns`, and gives the columns that follow.
  virtual std::span<const Column> merge(std::span<const Column> columns, std::uint32_t first_row,
                                        const Segments& segments, const std::uint32_t* groups) = 0;

  // Appends to `out`, which has the result's type.
  [[nodiscard]] virtual Result<> finish(RowNumbers groups, Column& out) const = 0;

  [[nodiscard]] virtual std::uint64_t memory_bytes() const = 0;
};

struct Aggregate {
  Signature signature;
  std::unique_ptr<Accumulator> (*make)() = nullptr;

  // A quantile has this instead: where among `count` sorted values it lies, from 0. Its first argument is the fraction.
  double (*position)(double fraction, double count) = nullptr;
};

// Overloads of a name come narrowest first.
[[nodiscard]] std::span<const Aggregate> aggregates();

// The parts of the table, one a file.
[[nodiscard]] std::vector<Aggregate> sum_aggregates();
[[nodiscard]] std::vector<Aggregate> extreme_aggregates();
[[nodiscard]] std::vector<Aggregate> arg_extreme_aggregates();
[[nodiscard]] std::vector<Aggregate> moment_aggregates();
[[nodiscard]] std::vector<Aggregate> quantile_aggregates();

}  // namespace gridfold::engine
