#include "agent/api/result_writer.hpp"

#include "agent/api/printable.hpp"
#include "agent/columns/value_text.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kFlushBytes = 64 << 10;  // What a pipe holds.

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
  append_value_text(out, column, row, zone_);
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
  for (const ResultFormat* format : {&kTableFormat, &kCsvFormat, &kQuotedFormat, &kSpreadsheetFormat, &kJsonFormat,
                                     &kJsonLinesFormat, &kLineProtocolFormat, &kTextFormat}) {
    if (format->name == name) return format;
    names.emplace_back(format->name);
  }
  return fail(Errc::usage, "there is no format {}; {}", name, suggest(name, names, "formats"));
}

}  // namespace gridfold::api
