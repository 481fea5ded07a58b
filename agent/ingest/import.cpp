#include "agent/ingest/import.hpp"

#include <array>

#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/file_format.hpp"
#include "agent/ingest/sheet_import.hpp"
#include "agent/ingest/text_import.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// The first that recognises a file reads it.
constexpr std::array kFileFormats{&kComtradeFile, &kJsonLinesFile, &kLineProtocolFile, &kCsvFile};

Result<const FileFormat*> choose_format(std::string_view name, std::string_view start) {
  std::vector<std::string> names;
  for (const FileFormat* format : kFileFormats) {
    if (name.empty() ? format->recognises(without_byte_order_mark(start)) : format->name == name) return format;
    names.emplace_back(format->name);
  }
  return fail(Errc::usage, "there is no format {}; {}", shown(name), suggest(name, names, "formats"));
}

Result<ImportSummary> run(ImportJob job, const ByteSource& source) {
  job.known = job.context.fleet_schema;
  if (const std::optional<StoredTable> stored = job.store.table(job.options.table)) {
    job.local = stored->schema;
    GRIDFOLD_ASSIGN(job.known, united(stored->schema, job.known.value_or(stored->schema)));
  }
  if (job.known && is_of_standing_job(job.known->kind)) {
    return fail(Errc::conflict, "table {} holds a standing job's results; use another", job.options.table);
  }
  if (job.known && (job.known->kind == TableKind::text) != job.request.text) {
    return fail(Errc::conflict, "table {} holds {}; {} --text, or use another table", job.options.table,
                job.request.text ? "readings" : "lines of text", job.request.text ? "leave out" : "say");
  }
  GRIDFOLD_ASSIGN(const PeekedFile file, unwrapped(source, job.options.encoding));
  Input input(file.whole, job.store.folder());
  if (job.request.text) return import_text(job, input);
  GRIDFOLD_ASSIGN(const FileFormat* format, choose_format(job.request.format, file.start));
  GRIDFOLD_ASSIGN(const Sheet sheet, format->read(input, job.options));
  return import_sheet(job, sheet, input);
}

}  // namespace

// Only a part of a COMTRADE record is text, so its reader recodes that.
Result<PeekedFile> unwrapped(const ByteSource& source, const std::string& encoding) {
  GRIDFOLD_ASSIGN(PeekedFile file, peek([&source](std::span<char> into) { return source(into); }));
  if (is_gzip(file.start)) {
    GRIDFOLD_ASSIGN(file, peek(gunzipped(std::move(file.whole))));
  }
  if (encoding.empty() || kComtradeFile.recognises(file.start)) return file;
  return peek(recoded(std::move(file.whole), encoding));
}

Result<ImportSummary> import_file(Store& store, const ImportRequest& request, const ByteSource& source,
                                  const ImportContext& context) {
  GRIDFOLD_ASSIGN(const ImportOptions options, check_options(request));
  Result<ImportSummary> summary = run({store, request, options, context}, source);
  if (!summary) summary.error().message.insert(0, request.file_name + ": ");
  return summary;
}

}  // namespace gridfold
