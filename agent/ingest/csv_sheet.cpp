#include "agent/ingest/csv_sheet.hpp"

#include <algorithm>

#include "agent/ingest/csv_reader.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

class CsvRows final : public SheetRows {
 public:
  CsvRows(Input& input, char separator, KeptRow header, std::int64_t first_line)
      : reader_(input, separator), header_(std::move(header)), first_line_(first_line) {}

  Result<bool> next() override {
    while (true) {
      GRIDFOLD_ASSIGN(const bool more, reader_.next());
      if (!more) return false;
      cells_ = reader_.cells();
      line_ = reader_.line();
      bytes_read_ = reader_.bytes_read();
      // Files that were joined repeat their header.
      if (line_ < first_line_ || std::ranges::equal(cells_, header_.cells)) continue;
      if (cells_.size() != header_.cells.size()) GRIDFOLD_TRY(fit_to_header());
      return true;
    }
  }

  [[nodiscard]] std::optional<std::string_view> quoted(std::size_t column) const override {
    return reader_.quoted(column);
  }

 private:
  // A separator at the end of the header, or of a row, adds only empty cells.
  Result<> fit_to_header() {
    const std::size_t width = header_.cells.size();
    const std::size_t shared = std::min(width, cells_.size());
    const auto is_empty = [](std::string_view cell) { return cell.empty(); };
    if (!std::ranges::all_of(cells_.subspan(shared), is_empty) ||
        !std::ranges::all_of(std::span(header_.cells).subspan(shared), is_empty)) {
      return fail_at(
          line_, "the row that starts with {} has {} {}, but the {} in line {} has {}; {}", shown(cells_[0]),
          cells_.size(), cells_.size() == 1 ? "cell" : "cells", header_.line == first_line_ ? "row" : "header",
          header_.line, width,
          cells_.size() > width ? "put a value that holds the separator in quotes" : "complete the row or remove it");
    }
    fitted_.assign(cells_.begin(), cells_.end());
    fitted_.resize(width);
    cells_ = fitted_;
    return {};
  }

  CsvReader reader_;
  const KeptRow header_;
  const std::int64_t first_line_;
  std::vector<std::string_view> fitted_;
};

KeptRow made_up_header(const KeptRow& first) {
  KeptRow header{.line = first.line};
  while (header.cells.size() < first.cells.size())
    header.cells.push_back(fmt::format("column{}", header.cells.size() + 1));
  return header;
}

}  // namespace

Sheet csv_sheet(const CsvHead& head) {
  const bool has_header = !head.header.cells.empty();
  const KeptRow header = has_header ? head.header : made_up_header(head.rows[0]);
  return {.open = [separator = head.separator, header, first = head.rows[0].line](
                      Input& from) { return std::make_unique<CsvRows>(from, separator, header, first); },
          .header = header.cells,
          .header_line = header.line,
          .header_is_made_up = !has_header,
          .between_commas = head.separator == ',',
          .quotes_mark_text = head.is_export,
          .notes = head.notes};
}

}  // namespace gridfold
