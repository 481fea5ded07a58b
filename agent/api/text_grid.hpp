// Lines up cells of text in columns, under a heading and a rule.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/column.hpp"

namespace gridfold::api {

class TextGrid {
 public:
  enum class Align : bool { left, right };
  void add_column(std::string_view heading, Align align);  // Before any cell.

  void add_cell(std::string_view text);  // Row by row. Any bytes: they are made printable.
  [[nodiscard]] std::size_t cells_held() const { return cells_.size(); }
  [[nodiscard]] std::size_t bytes_held() const { return cells_.bytes.size(); }

  // Appends the rows held, which must be whole, and forgets them. Later rows line up with them unless they are wider.
  void drain(std::string& out);

 private:
  struct Layout {
    Align align;
    std::size_t width = 0;
  };

  void append_line(std::string& out, std::size_t first_cell) const;
  void append_rule(std::string& out) const;

  std::vector<Layout> columns_;
  Texts cells_;
  std::vector<std::size_t> cell_widths_;
  bool ruled_ = false;
};

}  // namespace gridfold::api
