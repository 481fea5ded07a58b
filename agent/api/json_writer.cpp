// `json` is one object with a row a line. It is closed only when the job has succeeded, so half an answer does not
// parse. `jsonl` is an object for each row.
#include <cmath>

#include "agent/api/printable.hpp"
#include "agent/api/result_writer.hpp"

namespace gridfold::api {
namespace {

class JsonCellWriter : public ResultWriter {
 public:
  using ResultWriter::ResultWriter;

 protected:
  void append_cell(std::string& out, const Column& column, std::size_t row) {
    if (column.is_null(row)) {
      out += "null";
    } else if (column.type == Type::text) {
      append_json_string(out, column.text(row));
    } else if (column.type == Type::timestamp) {
      append_value(out += '"', column, row);
      out += '"';
    } else if (column.type == Type::real && !std::isfinite(column.reals[row])) {
      // JSON has no such numbers. These strings convert in JavaScript and Python, and stay distinct from NULL.
      out += std::isnan(column.reals[row]) ? R"("NaN")" : column.reals[row] > 0 ? R"("Infinity")" : R"("-Infinity")";
    } else {
      append_value(out, column, row);
    }
  }
};

class JsonWriter final : public JsonCellWriter {
 public:
  using JsonCellWriter::JsonCellWriter;

 private:
  void append_head(std::string& out, const ResultHeader& header) override {
    out += R"({"columns":[)";
    for (const Field& field : header.fields) {
      out += &field == header.fields.data() ? R"({"name":)" : R"(,{"name":)";
      append_json_string(out, field.name);
      out += fmt::format(R"(,"type":"{}"}})", sql_name(field.type));
    }
    out += fmt::format(R"(],"complete":{},"missing":[)", header.missing.empty());
    std::string times;
    std::string copies;
    for (const MissingNode& node : header.missing) {
      const char* comma = times.empty() ? "" : ",";
      append_json_string(out += comma, node.name);
      append_json_string(times += comma, node.name);
      append_json_string(times += ':', node.since);
      if (node.keeper.empty()) continue;
      append_json_string(copies += copies.empty() ? "" : ",", node.name);
      append_json_string(copies += R"(:{"keeper":)", node.keeper);
      append_json_string(copies += R"(,"as_of":)", node.as_of);
      copies += '}';
    }
    out += times.empty() ? "]" : R"(],"missing_since":{)" + times + "}";
    if (!copies.empty()) out += R"(,"stand_ins":{)" + copies + "}";
    out += R"(,"rows":[)";
  }

  void append_row(std::string& out, const Batch& batch, std::size_t row) override {
    out += std::exchange(first_row_, false) ? "\n[" : ",\n[";
    for (const Column& column : batch.columns) {
      append_cell(out, column, row);
      out += ',';
    }
    out.back() = ']';
  }

  void append_tail(std::string& out) override { out += "\n]}\n"; }

  bool first_row_ = true;
};

class JsonLinesWriter final : public JsonCellWriter {
 public:
  using JsonCellWriter::JsonCellWriter;

 private:
  void append_head(std::string& /*out*/, const ResultHeader& header) override {
    for (const Field& field : header.fields) {
      std::string& opening = openings_.emplace_back(openings_.empty() ? "{" : ",");
      append_json_string(opening, field.name);
      opening += ':';
    }
  }

  void append_row(std::string& out, const Batch& batch, std::size_t row) override {
    for (std::size_t column = 0; column < openings_.size(); ++column)
      append_cell(out += openings_[column], batch.columns[column], row);
    out += "}\n";
  }

  std::vector<std::string> openings_;
};

}  // namespace

const ResultFormat kJsonFormat{"json", "application/json", open_writer<JsonWriter>};
const ResultFormat kJsonLinesFormat{"jsonl", "application/jsonl", open_writer<JsonLinesWriter>};

}  // namespace gridfold::api
