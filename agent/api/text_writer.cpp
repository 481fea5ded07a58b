// As Hadoop writes a job's output: fields parted by tabs, with no header and no byte changed. NULL is empty, and at the
// end of a row it has no tab either, so that a program's lines come out as it wrote them.
#include <utility>

#include "agent/api/result_writer.hpp"

namespace gridfold::api {
namespace {

class TextWriter final : public ResultWriter {
 public:
  using ResultWriter::ResultWriter;

 private:
  void append_head(std::string& /*out*/, const ResultHeader& /*header*/) override {}

  void append_row(std::string& out, const Batch& batch, std::size_t row) override {
    std::size_t tabs = 0;
    for (const Column& column : batch.columns) {
      if (!column.is_null(row)) {
        out.append(std::exchange(tabs, 0), '\t');
        column.type == Type::text ? void(out += column.text(row)) : append_value(out, column, row);
      }
      ++tabs;
    }
    out += '\n';
  }
};

}  // namespace

const ResultFormat kTextFormat{"text", "text/plain; charset=utf-8", open_writer<TextWriter>};

}  // namespace gridfold::api
