#include "agent/api/result_writer.hpp"

#include <fmt/compile.h>

#include <array>
#include <cmath>

#include "agent/api/printable.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kFlushBytes = 64 << 10;  // What a pipe holds.

template <class Number>
void append_number(std::string& out, Number number) {
  std::array<char, 32> digits;
  const char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), number);
  out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

}  // namespace

Result<> ResultWriter::begin(const ResultHeader& header) {
  if (!header.zone.empty()) {
    GRIDFOLD_ASSIGN(zone_, Zone::named(header.zone));
  }
  append_head(pending_, header);
  return {};
}

Result<> ResultWriter::rows(const Batch& batch) {
  for (std::size_t row = 0, count = batch.rows(); row < count; ++row) {
    append_row(pending_, batch, row);
    if (pending_.size() >= kFlushBytes) GRIDFOLD_TRY(flush());
  }
  return {};
}

Result<> ResultWriter::finish() {
  append_tail(pending_);
  return flush();
}

Result<> ResultWriter::flush() {
  GRIDFOLD_TRY(output_(pending_));
  pending_.clear();
  return {};
}

void ResultWriter::append_value(std::string& out, const Column& column, std::size_t row) {
  if (column.type == Type::real) {
    const double value = column.reals[row];
    append_number(out, std::isnan(value) ? std::fabs(value) : value);  // A NaN's sign differs between processors.
  } else if (column.type == Type::timestamp) {
    append_timestamp(out, column.integers[row], zone_);
  } else if (column.type == Type::boolean) {
    out += column.integers[row] != 0 ? "true" : "false";
  } else {
    append_number(out, column.integers[row]);
  }
}

std::string partial_notice(const std::vector<MissingNode>& missing) {
  std::string notice = "PARTIAL: missing";
  for (const MissingNode& node : missing) {
    notice += fmt::format("{} {} since {}", &node == missing.data() ? "" : ",", node.name, node.since);
    if (!node.keeper.empty()) notice += fmt::format(" (its copy on {} stands in, as of {})", node.keeper, node.as_of);
  }
  std::string shown;
  append_printable(shown, notice);
  return shown;
}

Result<const ResultFormat*> find_format(std::string_view name) {
  std::vector<std::string> names;
  for (const ResultFormat* format :
       {&kTableFormat, &kCsvFormat, &kSpreadsheetFormat, &kJsonFormat, &kJsonLinesFormat, &kLineProtocolFormat}) {
    if (format->name == name) return format;
    names.emplace_back(format->name);
  }
  return fail(Errc::usage, "there is no format {}; {}", name, suggest(name, names, "formats"));
}

}  // namespace gridfold::api
