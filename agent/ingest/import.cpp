#include "agent/ingest/import.hpp"

#include "agent/ingest/csv_import.hpp"
#include "agent/ingest/text_import.hpp"

namespace gridfold {
namespace {

Result<ImportSummary> run(ImportJob job, const ByteSource& source) {
  job.known = job.context.fleet_schema;
  if (const std::optional<StoredTable> stored = job.store.table(job.options.table)) {
    job.local = stored->schema;
    GRIDFOLD_ASSIGN(job.known, united(stored->schema, job.known.value_or(stored->schema)));
  }
  if (job.known && (job.known->kind == TableKind::text) != job.request.text) {
    return fail(Errc::conflict, "table {} holds {}; {} --text, or use another table", job.options.table,
                job.request.text ? "readings" : "lines of text", job.request.text ? "leave out" : "say");
  }
  Input input(source, job.store.folder());
  return job.request.text ? import_text(job, input) : import_csv(job, input);
}

}  // namespace

Result<ImportSummary> import_file(Store& store, const ImportRequest& request, const ByteSource& source,
                                  const ImportContext& context) {
  GRIDFOLD_ASSIGN(const ImportOptions options, check_options(request));
  Result<ImportSummary> summary = run({store, request, options, context}, source);
  if (!summary) summary.error().message.insert(0, request.file_name + ": ");
  return summary;
}

}  // namespace gridfold
