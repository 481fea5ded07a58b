// Readings in CSV.
#include "agent/ingest/csv_sheet.hpp"
#include "agent/ingest/file_format.hpp"
#include "agent/ingest/wide_sheet.hpp"

namespace gridfold {
namespace {

Result<Sheet> read_csv(Input& input, const ImportOptions& options) {
  GRIDFOLD_ASSIGN(const CsvHead head, find_head(input));
  if (head.rows.empty()) return Sheet();
  Sheet sheet = csv_sheet(head);
  if (sheet.header_is_made_up) {
    sheet.notes.emplace_back("The file has no header, so its columns are numbered; --rename column2=NAME names one.");
  } else if (is_wide(sheet, head.rows)) {
    GRIDFOLD_ASSIGN(Sheet narrow, narrowed(std::move(sheet)));
    return with_names(std::move(narrow), input, options);
  }
  sheet.units = head.units;
  GRIDFOLD_TRY(name_columns(sheet, head.rows, options));
  return sheet;
}

}  // namespace

const FileFormat kCsvFile{"csv", [](std::string_view) { return true; }, read_csv};

}  // namespace gridfold
