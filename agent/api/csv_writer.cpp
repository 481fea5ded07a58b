// CSV, quoted as in RFC 4180. NULL is empty and empty text is "".
//
// `csv` is for programs and changes no byte of a text. A spreadsheet would run a text such as =1+1 as a formula however
// it is quoted, so `spreadsheet` puts an apostrophe before it, and starts with the mark that makes Excel read UTF-8.
// `quoted` has all text in quotes, by which an import tells "007" from a number.
#include <algorithm>

#include "agent/api/result_writer.hpp"

namespace gridfold::api {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool needs_quotes(std::string_view text) {
  const auto special = [](char letter) { return letter == ',' || letter == '"' || letter == '\n' || letter == '\r'; };
  const auto is_padding = [](char letter) { return letter == ' ' || letter == '\t'; };
  return text.empty() || is_padding(text.front()) || is_padding(text.back()) || std::ranges::any_of(text, special);
}

bool starts_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

class CsvWriter final : public ResultWriter {
 public:
  enum class Reader : std::uint8_t { program, importer, spreadsheet };
  CsvWriter(Output output, Reader reader)
      : ResultWriter(std::move(output)),
        guarded_(reader == Reader::spreadsheet),
        quotes_all_(reader != Reader::program) {}

 private:
  void append_head(std::string& out, const ResultHeader& header) override {
    if (guarded_) out += kByteOrderMark;
    for (const Field& field : header.fields) {
      if (&field != header.fields.data()) out += ',';
      append_text(out, field.name, guarded_);
    }
    out += '\n';
  }

  void append_row(std::string& out, const Batch& batch, std::size_t row) override {
    for (const Column& column : batch.columns) {
      if (!column.is_null(row)) {
        column.type == Type::text ? append_text(out, column.text(row), quotes_all_) : append_value(out, column, row);
      }
      out += ',';
    }
    out.back() = '\n';
  }

  // A spreadsheet gets all text quoted, since it may also split cells at semicolons and tabs.
  void append_text(std::string& out, std::string_view text, bool quoted) const {
    if (!quoted && !needs_quotes(text)) {
      out += text;
      return;
    }
    out += guarded_ && starts_like_formula(text) ? "\"'" : "\"";
    for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
    out += '"';
  }

  bool guarded_;
  bool quotes_all_;
};

template <CsvWriter::Reader kReader>
std::unique_ptr<ResultWriter> open_csv(Output output) {
  return std::make_unique<CsvWriter>(std::move(output), kReader);
}

}  // namespace

const ResultFormat kCsvFormat{"csv", "text/csv; charset=utf-8", open_csv<CsvWriter::Reader::program>};
const ResultFormat kQuotedFormat{"quoted", "text/csv; charset=utf-8", open_csv<CsvWriter::Reader::importer>};
const ResultFormat kSpreadsheetFormat{"spreadsheet", "text/csv; charset=utf-8",
                                      open_csv<CsvWriter::Reader::spreadsheet>};

}  // namespace gridfold::api
