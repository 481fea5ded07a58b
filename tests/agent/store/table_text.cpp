#include "tests/agent/store/table_text.hpp"

#include <algorithm>

#include "agent/columns/calendar.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

void append_cell(std::string& out, const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    out += "NULL";
  } else if (column.type == Type::text) {
    out += column.text(row);
  } else if (column.type == Type::timestamp) {
    append_timestamp(out, column.integers[row], Zone());
  } else {
    out += column.type == Type::real ? fmt::format("{}", column.reals[row]) : std::to_string(column.integers[row]);
  }
}

}  // namespace

std::vector<Batch> batches_of(const Snapshot& snapshot) {
  std::vector<Batch> batches;
  for (std::size_t i = 0; i < snapshot.splits().size(); ++i) {
    const Split split = must(snapshot.read(i));
    const Column nulls{.reals = std::vector<double>(split.rows), .valid = std::vector<std::uint8_t>(split.rows)};
    Batch& batch = batches.emplace_back();
    for (const Bytes& blob : split.columns) batch.columns.push_back(blob.empty() ? nulls : must(decode_column(blob)));
  }
  return batches;
}

std::vector<std::string> lines_of(const Snapshot& snapshot) {
  std::vector<std::string> lines;
  for (const Batch& batch : batches_of(snapshot)) {
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      std::string& line = lines.emplace_back();
      for (const Column& column : batch.columns) {
        append_cell(line, column, row);
        line += '|';
      }
      line.pop_back();
    }
  }
  std::ranges::sort(lines);
  return lines;
}

Scan scan_of(const Store& store, const std::string& table) {
  Scan scan{table, store.table(table).value_or(StoredTable{}).schema.fields()};
  std::erase_if(scan.columns, [](const Field& field) { return field.name == kNodeColumn; });
  return scan;
}

std::string table_text(Store& store, const std::string& table) {
  if (!store.table(table)) return "";
  const Scan scan = scan_of(store, table);
  std::string text;
  for (const Field& field : scan.columns) {
    text += field.name;
    if (field.type != Type::real && field.type != Type::timestamp) text += fmt::format(":{}", sql_name(field.type));
    text += ' ';
  }
  text.back() = '\n';
  for (const std::string& line : lines_of(*must(store.pin(scan)))) text += line + "\n";
  return text;
}

}  // namespace gridfold::test
