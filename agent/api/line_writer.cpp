// InfluxDB's line protocol. The table is the measurement, its key gives the tags, and the first time is the timestamp.
// A result with no key column, such as one that renames it, has its text columns for tags.
#include <algorithm>
#include <cmath>
#include <optional>

#include "agent/api/result_writer.hpp"
#include "agent/ingest/line_protocol.hpp"

namespace gridfold::api {
namespace {

constexpr std::string_view kSpecialInNames = "\\,= \r\n";

void append_escaped(std::string& out, std::string_view text, std::string_view special) {
  for (const char letter : text) {
    if (special.find(letter) != special.npos) out += '\\';
    out += letter;
  }
}

class LineWriter final : public ResultWriter {
 public:
  using ResultWriter::ResultWriter;

 private:
  struct Part {
    std::size_t column;
    std::string opening;
  };

  void append_head(std::string& /*out*/, const ResultHeader& header) override {
    measurement_ = header.table.empty() ? "result" : header.table;
    const auto is_key = [&header](const Field& field) { return std::ranges::count(header.key, field.name) > 0; };
    const bool has_key = header.key == std::vector<std::string>{"node"} || std::ranges::any_of(header.fields, is_key);
    for (std::size_t column = 0; column < header.fields.size(); ++column) {
      const Field& field = header.fields[column];
      if (field.type == Type::timestamp && !time_) {
        time_ = column;
        continue;
      }
      Part& part = ((has_key ? is_key(field) : field.type == Type::text) ? tags_ : fields_).emplace_back(Part{column});
      append_escaped(part.opening, field.name, kSpecialInNames);
      part.opening += '=';
    }
  }

  // The protocol has no NULL, NaN or infinity, and no line without a field: such a row becomes a comment.
  void append_row(std::string& out, const Batch& batch, std::size_t row) override {
    const auto has_value = [&](const Part& field) {
      const Column& column = batch.columns[field.column];
      return !column.is_null(row) && (column.type != Type::real || std::isfinite(column.reals[row]));
    };
    if (std::ranges::none_of(fields_, has_value)) out += kGapComment;
    out += measurement_;
    for (const Part& tag : tags_) append_tag(out, tag, batch.columns[tag.column], row);
    char separator = ' ';
    for (const Part& field : fields_) {
      if (has_value(field))
        append_field((out += std::exchange(separator, ',')) += field.opening, batch.columns[field.column], row);
    }
    if (time_ && !batch.columns[*time_].is_null(row))
      (out += ' ') += std::to_string(batch.columns[*time_].integers[row]);
    out += '\n';
  }

  void append_tag(std::string& out, const Part& tag, const Column& column, std::size_t row) {
    if (column.is_null(row) || (column.type == Type::text && column.text(row).empty())) return;
    (out += ',') += tag.opening;
    column.type == Type::text ? append_escaped(out, column.text(row), kSpecialInNames) : append_value(out, column, row);
  }

  void append_field(std::string& out, const Column& column, std::size_t row) {
    const bool quoted = column.type == Type::text || column.type == Type::timestamp;
    if (quoted) out += '"';
    column.type == Type::text ? append_escaped(out, column.text(row), "\\\"") : append_value(out, column, row);
    if (quoted || column.type == Type::integer) out += quoted ? '"' : 'i';
  }

  std::string measurement_;
  std::vector<Part> tags_;
  std::vector<Part> fields_;
  std::optional<std::size_t> time_;
};

}  // namespace

const ResultFormat kLineProtocolFormat{"line", "text/plain; charset=utf-8", open_writer<LineWriter>};

}  // namespace gridfold::api
