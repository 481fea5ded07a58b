// gridfold import: reads files into a table, each whole or not at all.
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "agent/ingest/file_source.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/cli/progress_bar.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

constexpr std::string_view kStandardInput = "-";

struct ImportOptions {
  std::string data;
  std::vector<std::string> files;
  std::vector<std::string> key_lists;
  std::string input_name = "stdin";
  ImportRequest request;
};

// Opens nothing, since opening a named pipe twice would lose its writer.
Result<> check_files(const std::vector<std::string>& files) {
  if (std::ranges::count(files, kStandardInput) > 1) return fail(Errc::usage, "standard input can be read only once");
  for (const std::string& file : files) {
    if (file == kStandardInput) continue;
    if (::access(file.c_str(), R_OK) != 0) {
      return fail(Errc::bad_input, "{}; check the path. Nothing was imported", fail_errno(file).value().message);
    }
    if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
      return fail(Errc::bad_input, "{0} is a folder; name the files in it, as in {0}/*.csv", file);
    }
  }
  return {};
}

std::vector<std::string> split_at_commas(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    names.emplace_back();
    for (const char letter : list) letter == ',' ? void(names.emplace_back()) : names.back().push_back(letter);
  }
  return names;
}

std::optional<std::uint64_t> size_of(const std::filesystem::path& file) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(comtrade_data_of(file).value_or(file), error);
  return error ? std::nullopt : std::optional(size);
}

Result<ImportSummary> import_one(Service& service, const ImportRequest& request, const std::string& file) {
  GRIDFOLD_ASSIGN(const ByteSource input,
                  file == kStandardInput ? standard_input(wait_for_input) : open_for_import(file, wait_for_input));
  ProgressBar progress(request.file_name, size_of(file == kStandardInput ? "/dev/stdin" : file));
  return service.import(request, [&](std::span<char> buffer) {
    Result<std::size_t> count = input(buffer);
    progress.advance(count.value_or(0));
    return count;
  });
}

// A record's data is read with its configuration, so `record.*` names it once.
std::vector<std::string> without_comtrade_data(const std::vector<std::string>& files) {
  std::vector<std::string> kept = files;
  std::erase_if(kept, [&files](const std::string& file) {
    const std::optional<std::filesystem::path> config = comtrade_config_of(file);
    return config && std::ranges::count(files, config->string()) > 0;
  });
  return kept;
}

std::string summary_line(const ImportRequest& request, const ImportSummary& summary, Duration took) {
  if (request.dry_run) {
    return fmt::format("{}: {} would be read into {}; nothing was stored", request.file_name,
                       counted(summary.rows_read, request.text ? "line" : "row"), request.table);
  }
  if (request.reference)
    return fmt::format("{}: the reference table {} now has {}", request.file_name, request.table,
                       counted(summary.rows_added, "row"));
  std::string line = fmt::format("{}: {} added to {}", request.file_name,
                                 counted(summary.rows_added, request.text ? "line" : "row"), request.table);
  if (summary.rows_repeated > 0) line += fmt::format(", {} already there", format_count(summary.rows_repeated));
  if (summary.rows_replaced > 0) line += fmt::format(", {} replaced", format_count(summary.rows_replaced));
  return fmt::format("{} ({})", line, format_duration(took));
}

Result<> import_all(const ImportOptions& options) {
  GRIDFOLD_TRY(check_files(options.files));
  if (options.request.reference && options.files.size() > 1)
    return fail(Errc::usage, "--reference takes one file, which replaces the table");
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  if (::access(folder.c_str(), F_OK) != 0) catch_interruptions();  // So that the new folder goes again.
  GRIDFOLD_ASSIGN(Session session, open_session(options.data, Access::write, kWriterPatience));
  ImportRequest request = options.request;
  request.key = split_at_commas(options.key_lists);

  const std::vector<std::string> all = without_comtrade_data(options.files);
  for (std::span<const std::string> files = all; !files.empty(); files = files.subspan(1)) {
    request.file_name = files.front() == kStandardInput ? options.input_name : files.front();
    const Instant start = std::chrono::steady_clock::now();
    Result<ImportSummary> summary = import_one(*session.service, request, files.front());
    if (!summary) {
      if (files.size() > 1) summary.error().message += "\nnot tried: " + format_list(files.subspan(1));
      return Failure(summary.error());
    }
    if (session.lock && !request.dry_run) session.lock->keep_folder();
    tell(summary_line(request, *summary, std::chrono::steady_clock::now() - start));
    for (const std::string& note : summary->notes) tell("  " + note);
  }
  return {};
}

std::vector<Option> everyday_import_options(ImportOptions& options) {
  ImportRequest& request = options.request;
  return {{"TABLE", "", "The table; its first import creates it", &request.table, true},
          {"FILE", "", "The files, each imported whole or not at all; - is standard input", &options.files, true},
          data_option(options.data),
          {"--tz", "ZONE", "The zone of times that state none; by default the table's, else UTC", &request.zone},
          {"--key", "COL,...", "The columns that identify a device; by default they are detected", &options.key_lists},
          {"--tag", "NAME=VALUE", "Add a key column with this value in every row", &request.tags},
          {"--rename", "OLD=NEW", "Give one of the file's columns another name", &request.renames},
          {"--skip", "COL", "Leave one of the file's columns out", &request.skipped},
          {"--dry-run", "", "Check the files and show how they are read, but store nothing", &request.dry_run},
          {"--on-conflict", "ACTION", "refuse (the default) or replace, when a reading has another value",
           &request.on_conflict},
          {"--reference", "", "Replace a small table that every node holds, for joins", &request.reference},
          {"--text", "", "Import lines of text instead of readings", &request.text},
          {"--as", "NAME", "The file name that standard input goes by; by default stdin", &options.input_name},
          {"--threads", "N", "Use at most N threads", &request.threads}};
}

std::vector<Option> reading_options(ImportRequest& request) {
  return under(
      "Where the file leaves it open",
      Option{"--format", "FORMAT", "csv, jsonl, line or comtrade; by default the first lines tell", &request.format},
      Option{"--encoding", "NAME", "Such as windows-1252 or utf-16; by default UTF-8", &request.encoding},
      Option{"--type", "COL=TYPE,...", "double, boolean or text; by default the cells tell", &request.types},
      Option{"--missing", "MARK", "Another mark for no number, such as ERR or -9999", &request.missing},
      Option{"--date-order", "ORDER", "dmy or mdy", &request.date_order},
      Option{"--decimal", "MARK", "point or comma", &request.decimal_mark},
      Option{"--stamps", "WHICH", "start (the default) or end: which end of its interval a stamp marks",
             &request.stamps},
      Option{"--period", "COL", "Beside a date, the column that counts the day's intervals from 1", &request.period},
      Option{"--interval", "MINUTES", "Of --period, or of --stamps end, where the usual gap is the default",
             &request.interval_minutes},
      Option{"--measurement", "NAME", "Of line protocol: take only this measurement", &request.measurement},
      Option{"--precision", "UNIT", "Of line protocol's stamps: s, ms, us or ns (the default)", &request.precision});
}

}  // namespace

Command import_command() {
  const auto options = std::make_shared<ImportOptions>();
  return {.name = "import",
          .summary = "Read CSV, JSON Lines, line protocol, COMTRADE or text into a table on this node",
          .examples = {"gridfold import readings january.csv february.csv --tz Europe/London",
                       "gridfold import readings m17.csv --tag meter=m17",
                       "gridfold import readings export.csv.gz --stamps end --dry-run",
                       "gridfold import meters meters.csv --reference", "gridfold import books moby_dick.txt --text"},
          .options = concatenated({everyday_import_options(*options), reading_options(options->request)}),
          .run = [options] {
            Result<> outcome = import_all(*options);
            end_if_interrupted();
            return outcome;
          }};
}

}  // namespace gridfold::cli
