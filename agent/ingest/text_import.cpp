#include "agent/ingest/text_import.hpp"

#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

// Without its folder, so that a file is the same file however its path is typed.
Result<std::string> name_of_file(const ImportJob& job) {
  if (!job.options.tags.empty()) return job.options.tags[0].value;
  std::string name = std::filesystem::path(job.request.file_name).filename().string();
  if (!name.empty() && name.size() <= kMaxIdBytes && is_utf8(name)) return name;
  return fail(Errc::usage, "the file needs a name of 1 to {} bytes of UTF-8; give it one with --tag file=NAME",
              kMaxIdBytes);
}

Failure refuse(const Clash& clash) {
  return fail(Errc::conflict,
              "line {} differs from that of the stored file {}; keep both with --tag file=NAME, or only this one with "
              "--on-conflict replace",
              clash.time, shown(clash.ids[0]));
}

}  // namespace

Result<ImportSummary> import_text(const ImportJob& job, Input& input) {
  const TableSchema schema{.name = job.options.table,
                           .kind = TableKind::text,
                           .key = {{std::string(kFileColumn), Type::text}},
                           .values = {{std::string(kLineColumn), Type::text}}};
  GRIDFOLD_ASSIGN(const std::string name, name_of_file(job));
  const std::string_view id = name;
  std::string series;
  append_id(series, id);

  input.stop_recording();
  GRIDFOLD_TRY(input.extend(1));
  GRIDFOLD_TRY(check_is_plain_text(input.text()));
  Loader loader(job, schema.values);
  for (std::int64_t number = 1;; ++number) {
    GRIDFOLD_ASSIGN(const std::optional<std::string_view> line, input.take_line(number));
    if (!line) break;
    if (!is_utf8(*line)) return fail_at(number, "{} {}", shown(*line), kSaveAsUtf8);
    loader.set_series({&id, 1});
    append(loader.values()[0], *line);
    GRIDFOLD_TRY(loader.end_row(number, number));
  }
  return loader.commit(
      schema, {.refuse = refuse, .dropped_series = job.options.replace ? std::optional(series) : std::nullopt});
}

}  // namespace gridfold
