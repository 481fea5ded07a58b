// A stage whose partial is rows that are grouped by their first columns. Sorting, spilling and encoding come with it,
// so that a kind only says what a split adds, and what a group adds up to.
#pragma once

#include <span>
#include <vector>

#include "agent/engine/fold.hpp"

namespace gridfold {

// What a stage's rows tell of the readings, and so whether they may leave a table that has `export = "never"`.
enum class Discloses : std::uint8_t {
  counts,           // They may.
  sums,             // They may while the readings outnumber the numbers in the last column, as in SQL's groups.
  readings_if_any,  // Only where there is no row.
  readings,         // The stage is refused before any work.
};

struct RowLayout {
  Scan scan;
  std::vector<Type> types;        // Rows are in order of all but the last,
  std::size_t group_columns = 0;  // and those that agree in so many are a group. With 0, each row is one.
  std::vector<Field> result;      // Of `conclude`; empty where it is as `types`.
  Discloses discloses = Discloses::readings;
  std::uint32_t readings_per_row = 1;  // Of a split.
};

struct RowGroup {
  const Batch& rows;
  std::size_t begin;
  std::size_t end;
};

// Each call appends to `out`. Splits and rows may come from a peer.
class RowStage : public Stage {
 public:
  explicit RowStage(RowLayout layout);

  [[nodiscard]] virtual Result<> map(const Split& split, Batch& out) const = 0;

  // Makes a part of a group fewer rows, on any node and any number of times. By default they stay as they are.
  [[nodiscard]] virtual Result<> combine(const RowGroup& group, Batch& out) const;

  // Makes a whole group the result's rows, on the owner.
  [[nodiscard]] virtual Result<> conclude(const RowGroup& group, Batch& out) const { return combine(group, out); }

  // Whether a combined row of `Discloses::sums` gives readings away, however many the others sum up.
  [[nodiscard]] virtual bool repeats_readings(const Batch& /*rows*/, std::size_t /*row*/) const { return false; }

  // The job's outcome where there were groups, and none gave a row.
  [[nodiscard]] virtual Result<> conclude_nothing() const { return {}; }

  [[nodiscard]] const RowLayout& layout() const { return layout_; }
  [[nodiscard]] const Scan& scan() const final { return layout_.scan; }
  [[nodiscard]] const std::vector<Field>& result_fields() const final { return layout_.result; }
  [[nodiscard]] PartialShape partial_shape() const final { return {layout_.types, layout_.group_columns}; }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const final;

 private:
  RowLayout layout_;
};

// A list of numbers in one cell of a text column.
void append_numbers(Column& column, std::span<const double> numbers);
[[nodiscard]] std::vector<double> numbers_at(const Column& column, std::size_t row);

// For rows or splits that cannot be this stage's.
[[nodiscard]] Failure misfit_rows();

}  // namespace gridfold
