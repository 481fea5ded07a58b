// gridfold import: reads files into a table, each whole or not at all.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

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

std::optional<std::uint64_t> size_of(const Descriptor& input) {
  struct stat status{};
  if (::fstat(input.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

Result<ImportSummary> import_one(Service& service, const ImportRequest& request, const std::string& file) {
  const std::string what = "cannot read " + request.file_name;
  const Descriptor input(file == kStandardInput ? ::dup(STDIN_FILENO)
                                                : ::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!input) return fail_errno(what);
  ProgressBar progress(request.file_name, size_of(input));
  return service.import(request, [&](std::span<char> buffer) -> Result<std::size_t> {
    GRIDFOLD_TRY(wait_for_input(input.get()));
    const ssize_t count = TEMP_FAILURE_RETRY(::read(input.get(), buffer.data(), buffer.size()));
    if (count < 0) return fail_errno(what);
    progress.advance(static_cast<std::uint64_t>(count));
    return static_cast<std::size_t>(count);
  });
}

std::string summary_line(const ImportRequest& request, const ImportSummary& summary, Duration took) {
  std::string line = fmt::format("{}: {} added to {}", request.file_name,
                                 counted(summary.rows_added, request.text ? "line" : "row"), request.table);
  if (summary.rows_repeated > 0) line += fmt::format(", {} already there", format_count(summary.rows_repeated));
  if (summary.rows_replaced > 0) line += fmt::format(", {} replaced", format_count(summary.rows_replaced));
  return fmt::format("{} ({})", line, format_duration(took));
}

Result<> import_all(const ImportOptions& options) {
  GRIDFOLD_TRY(check_files(options.files));
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  if (::access(folder.c_str(), F_OK) != 0) catch_interruptions();  // So that the new folder goes again.
  GRIDFOLD_ASSIGN(Session session, open_session(options.data, Access::write, kWriterPatience));
  ImportRequest request = options.request;
  request.key = split_at_commas(options.key_lists);

  for (std::span<const std::string> files = options.files; !files.empty(); files = files.subspan(1)) {
    request.file_name = files.front() == kStandardInput ? options.input_name : files.front();
    const Instant start = std::chrono::steady_clock::now();
    Result<ImportSummary> summary = import_one(*session.service, request, files.front());
    if (!summary) {
      if (files.size() > 1) summary.error().message += "\nnot tried: " + format_list(files.subspan(1));
      return Failure(summary.error());
    }
    if (session.lock) session.lock->keep_folder();
    tell(summary_line(request, *summary, std::chrono::steady_clock::now() - start));
    for (const std::string& note : summary->notes) tell("  " + note);
  }
  return {};
}

}  // namespace

Command import_command() {
  const auto options = std::make_shared<ImportOptions>();
  ImportRequest& request = options->request;
  return {.name = "import",
          .summary = "Read CSV or text files into a table on this node",
          .examples = {"gridfold import readings january.csv february.csv --tz Europe/London",
                       "gridfold import readings m17.csv --tag meter=m17",
                       "zcat old.csv.gz | gridfold import readings -", "gridfold import books moby_dick.txt --text"},
          .options =
              {{"TABLE", "", "The table; its first import creates it", &request.table, true},
               {"FILE", "", "The files, each imported whole or not at all; - is standard input", &options->files, true},
               data_option(options->data),
               {"--tz", "ZONE", "The zone of times that state none; by default the table's, else UTC", &request.zone},
               {"--key", "COL,...", "The columns that identify a device; by default they are detected",
                &options->key_lists},
               {"--tag", "NAME=VALUE", "Add a key column with this value in every row", &request.tags},
               {"--rename", "OLD=NEW", "Give one of the file's columns another name", &request.renames},
               {"--date-order", "ORDER", "dmy or mdy, where the file's dates leave it open", &request.date_order},
               {"--decimal", "MARK", "point or comma, where the file's numbers leave it open", &request.decimal_mark},
               {"--on-conflict", "ACTION", "refuse (the default) or replace, when a reading has another value",
                &request.on_conflict},
               {"--text", "", "Import lines of text instead of CSV", &request.text},
               {"--as", "NAME", "The file name that standard input goes by; by default stdin", &options->input_name},
               {"--threads", "N", "Use at most N threads", &request.threads}},
          .run = [options] {
            Result<> outcome = import_all(*options);
            end_if_interrupted();
            return outcome;
          }};
}

}  // namespace gridfold::cli
