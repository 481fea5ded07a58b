#include "agent/api/text_grid.hpp"

#include <algorithm>
#include <utility>

#include "agent/api/printable.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kMaxColumnWidth = 100;  // A wider cell sticks out, rather than padding every other row.
constexpr std::size_t kGap = 2;

}  // namespace

void TextGrid::add_column(std::string_view heading, Align align) {
  columns_.push_back({align});
  add_cell(heading);
}

void TextGrid::add_cell(std::string_view text) {
  Layout& column = columns_[cells_.size() % columns_.size()];
  const std::size_t width = append_printable(cells_.bytes, text);
  cells_.push_back({});  // Ends the cell.
  cell_widths_.push_back(width);
  column.width = std::max(column.width, std::min(width, kMaxColumnWidth));
}

void TextGrid::drain(std::string& out) {
  for (std::size_t first = 0; first < cells_.size(); first += columns_.size()) {
    append_line(out, first);
    if (!std::exchange(ruled_, true)) append_rule(out);
  }
  cells_.bytes.clear();
  cells_.ends.clear();
  cell_widths_.clear();
}

void TextGrid::append_line(std::string& out, std::size_t first_cell) const {
  std::size_t spaces = 0;  // Owed before the next text, so that a line never ends in padding.
  std::size_t cell = first_cell;
  for (const Layout& column : columns_) {
    const std::size_t padding = column.width - std::min(column.width, cell_widths_[cell]);
    const std::string_view text = cells_[cell++];
    if (column.align == Align::right) spaces += padding;
    if (!text.empty()) out.append(std::exchange(spaces, 0), ' ').append(text);
    spaces += kGap + (column.align == Align::left ? padding : 0);
  }
  out += '\n';
}

void TextGrid::append_rule(std::string& out) const {
  for (const Layout& column : columns_)
    out.append(&column == columns_.data() ? 0 : kGap, ' ').append(column.width, '-');
  out += '\n';
}

}  // namespace gridfold::api
