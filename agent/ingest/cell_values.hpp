// Turns the cells of a row into the values of its table's columns, and words the refusal of one that does not fit.
#pragma once

#include <span>

#include "agent/ingest/sheet_plan.hpp"

namespace gridfold {

// All that it is given must outlive it.
class CellValues {
 public:
  CellValues(const Sheet& sheet, const SheetPlan& plan, const ImportOptions& options, DecimalMark mark)
      : sheet_(sheet), plan_(plan), options_(options), mark_(mark) {}

  // Appends one value to each of `columns`, which are the plan's.
  [[nodiscard]] Result<> append_row(const SheetRows& row, std::span<Column> columns) const;

 private:
  [[nodiscard]] Result<> append_text(const SheetRows& row, const SheetPlan::Value& source, Column& column) const;
  [[nodiscard]] Result<> append_other(const SheetRows& row, const SheetPlan::Value& source, Column& column) const;
  [[nodiscard]] std::optional<double> number_in(std::string_view cell, std::string_view unit, DecimalMark mark) const;
  [[nodiscard]] std::string fault_of_number(std::string_view cell, std::string_view unit) const;

  const Sheet& sheet_;
  const SheetPlan& plan_;
  const ImportOptions& options_;
  const DecimalMark mark_;
};

}  // namespace gridfold
