// An aligned table for people, with numbers to the right.
#include "agent/api/result_writer.hpp"
#include "agent/api/text_grid.hpp"

namespace gridfold::api {
namespace {

// Rows are lined up a block at a time, which bounds memory. A later block may widen a column.
constexpr std::size_t kBlockCells = 32 << 10;
constexpr std::size_t kBlockBytes = 512 << 10;

class TableWriter final : public ResultWriter {
 public:
  using ResultWriter::ResultWriter;

 private:
  void append_head(std::string& /*out*/, const ResultHeader& header) override {
    for (const Field& field : header.fields) {
      const bool number = field.type == Type::integer || field.type == Type::real;
      grid_.add_column(field.name, number ? TextGrid::Align::right : TextGrid::Align::left);
    }
    if (!header.missing.empty()) footer_ = partial_notice(header.missing) + "\n";
  }

  void append_row(std::string& out, const Batch& batch, std::size_t row) override {
    for (const Column& column : batch.columns) grid_.add_cell(cell(column, row));
    if (grid_.cells_held() >= kBlockCells || grid_.bytes_held() >= kBlockBytes) grid_.drain(out);
  }

  std::string_view cell(const Column& column, std::size_t row) {
    if (column.is_null(row)) return "NULL";
    if (column.type == Type::text) return column.text(row);
    value_.clear();
    append_value(value_, column, row);
    return value_;
  }

  void append_tail(std::string& out) override {
    grid_.drain(out);
    out += footer_;
  }

  TextGrid grid_;
  std::string value_;
  std::string footer_;
};

std::unique_ptr<ResultWriter> open_table(Output output) { return std::make_unique<TableWriter>(std::move(output)); }

}  // namespace

const ResultFormat kTableFormat{"table", "text/plain; charset=utf-8", open_table};

}  // namespace gridfold::api
