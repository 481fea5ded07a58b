#include "agent/ingest/cell_values.hpp"

#include "agent/ingest/utf8.hpp"

namespace gridfold {

Result<> CellValues::append_row(const SheetRows& row, std::span<Column> columns) const {
  const std::span<const std::string_view> cells = row.cells();
  const DecimalMark mark = mark_;
  const bool any_number_counts = options_.missing.empty();
  Column* column = columns.data();
  for (const SheetPlan::Value& source : plan_.values) {
    double number = 0;
    if (column->type == Type::real && any_number_counts && source.unit.empty() &&
        parse_plain_number(cells[source.column], mark, number)) {
      append(*column, number);
    } else {
      GRIDFOLD_TRY(column->type == Type::text ? append_text(row, source, *column) : append_other(row, source, *column));
    }
    ++column;
  }
  for (const std::size_t empty : plan_.empty_columns) {
    if (options_.is_missing(cells[empty])) continue;
    return fail_at(row.line(),
                   "{} is in column {}, which has no header; give it one, in the file or with --rename =NAME",
                   shown(cells[empty]), empty + 1);
  }
  return {};
}

Result<> CellValues::append_text(const SheetRows& row, const SheetPlan::Value& source, Column& column) const {
  const std::optional<std::string_view> text = sheet_.text_in(row, source.column, source.keeps_quoted);
  if (text && !is_utf8(*text)) return fail_at(row.line(), "{} {}", shown(*text), kSaveAsUtf8);
  text ? append(column, *text) : append_null(column);
  return {};
}

Result<> CellValues::append_other(const SheetRows& row, const SheetPlan::Value& source, Column& column) const {
  const std::string_view cell = row.cells()[source.column];
  const bool is_real = column.type == Type::real;
  if (options_.is_missing(cell)) {
    append_null(column);
  } else if (const std::optional<bool> truth = is_real ? std::nullopt : parse_boolean(cell)) {
    append(column, std::int64_t{*truth ? 1 : 0});
  } else if (const std::optional<double> number = is_real ? number_in(cell, source.unit, mark_) : std::nullopt) {
    append(column, *number);
  } else {
    return fail_at(
        row.line(), "{} in column {} {}", shown(cell), sheet_.names[source.column],
        is_real ? fault_of_number(cell, source.unit) : "is not true or false; correct it or leave the cell empty");
  }
  return {};
}

std::optional<double> CellValues::number_in(std::string_view cell, std::string_view unit, DecimalMark mark) const {
  if (unit.empty()) return sheet_.is_typed() ? parse_machine_number(cell) : parse_number(cell, mark);
  const Quantity quantity = split_unit(cell);
  return quantity.unit == unit ? parse_number(quantity.number, mark) : std::nullopt;
}

std::string CellValues::fault_of_number(std::string_view cell, std::string_view unit) const {
  const bool point = mark_ == DecimalMark::point;
  if (number_in(cell, unit, point ? DecimalMark::comma : DecimalMark::point)) {
    return fmt::format("is not a number with a decimal {}, as the others were read; correct it, or check --decimal",
                       point ? "point" : "comma");
  }
  if (!unit.empty())
    return fmt::format("is not a number with {} like the others; correct it or leave the cell empty", shown(unit));
  if (cell.size() > 15 && is_all_digits(cell.substr(1)))
    return "has more digits than a DOUBLE holds; round it, or if it is an id, name the column in --key";
  return "is not a number; correct it, or if it stands for no value, name it with --missing";
}

}  // namespace gridfold
