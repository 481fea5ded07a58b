// The source `folder`: imports each file of a folder once it has stopped changing, and again if it changes. The files
// stay as they are.
#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

#include "agent/ingest/file_source.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/options.hpp"
#include "agent/ingest/utf8.hpp"
#include "agent/node/files.hpp"
#include "agent/node/sources/source_kind.hpp"
#include "schema/letter_case.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

constexpr int kPatienceWithCutLine = 30;  // Times the usual: a stalled upload seldom stops at a line's end.
constexpr int kLongWait = 6;              // Times the usual; `status` then names the file.
constexpr std::string_view kIgnoredEndings = ".tmp .part .partial .filepart .crdownload .swp .hdr .inf";

struct FolderSettings {
  fs::path path;
  std::string pattern;
  Duration settle{};
  ImportRequest request;
};

// Changes whenever the file does. A COMTRADE record's covers its data too.
std::string version_of(const fs::path& file) {
  std::error_code gone;
  const std::string own =
      fmt::format("{}@{}", fs::file_size(file, gone), fs::last_write_time(file, gone).time_since_epoch().count());
  const std::optional<fs::path> data = comtrade_data_of(file);
  return data ? own + "+" + version_of(*data) : own;
}

// gzip and COMTRADE show by themselves when they are cut short.
bool may_end_in_mid_line(const fs::path& file) {
  if (is_among(lower_case(file.extension().string()), ".gz .cfg .cff")) return false;
  std::ifstream stream(file, std::ios::binary);
  const int last = stream.seekg(-1, std::ios::end).get();
  return last != '\n' && last != '\r';
}

class FolderWatch {
 public:
  FolderWatch(const FolderSettings& settings, SourceContext& source)
      : settings_(settings),
        source_(source),
        ledger_file_(source.host.folder / fmt::format("source-{}.seen", source.settings.name)) {
    std::ifstream ledger(ledger_file_);
    bool cut = false;
    for (std::string version, name; ledger >> version >> cut >> std::quoted(name);)
      files_[name] = {.version = version, .imported = version, .imported_in_mid_line = cut};
  }

  Result<> run() {
    do {
      GRIDFOLD_TRY(scan());
      if (import_settled()) GRIDFOLD_TRY(save_ledger());
      source_.set_fault(long_wait());
    } while (source_.sleep_until(std::chrono::steady_clock::now() + settings_.settle / 2));
    return {};
  }

 private:
  struct Watched {
    std::string version;
    std::string imported;  // The version that was, if any.
    Instant due = kNever;
    Instant waiting_since = kNever;
    bool in_mid_line = false;
    bool imported_in_mid_line = false;
  };

  [[nodiscard]] bool is_wanted(const fs::directory_entry& entry) const {
    std::error_code gone;
    return fs::is_regular_file(entry.symlink_status(gone)) &&
           ::fnmatch(settings_.pattern.c_str(), entry.path().filename().c_str(), FNM_PERIOD) == 0 &&
           !is_among(lower_case(entry.path().extension().string()), kIgnoredEndings) &&
           !comtrade_config_of(entry.path());
  }

  Result<> scan() {
    std::map<std::string, Watched> present;
    std::error_code error;
    for (fs::directory_iterator entry(folder(), error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      if (!is_wanted(*entry)) continue;
      const std::string name = entry->path().filename();
      Watched& file = present[name] = files_[name];
      if (std::exchange(file.version, version_of(*entry)) == file.version) continue;
      file.waiting_since = std::min(file.waiting_since, std::chrono::steady_clock::now());
      file.in_mid_line = may_end_in_mid_line(*entry);
      file.due = std::chrono::steady_clock::now() + settings_.settle * (file.in_mid_line ? kPatienceWithCutLine : 1);
    }
    if (error) return fail(Errc::io, "cannot read {}: {}", folder().string(), error.message());
    files_ = std::move(present);
    return {};
  }

  // Empty unless a file has waited unusually long.
  [[nodiscard]] std::string long_wait() const {
    const Instant long_ago = std::chrono::steady_clock::now() - kLongWait * settings_.settle;
    const auto late =
        std::ranges::find_if(files_, [&](const auto& file) { return file.second.waiting_since < long_ago; });
    return late == files_.end() ? ""
                                : fmt::format("{} waits, as it keeps changing or ends in mid-line", shown(late->first));
  }

  // Whether any was imported. A file that is at fault waits until it changes; one that met a full disk is tried again.
  bool import_settled() {
    bool any = false;
    for (auto& [name, file] : files_) {
      const fs::path path = folder() / name;
      if (std::chrono::steady_clock::now() < file.due || version_of(path) != file.version) continue;
      file.due = file.waiting_since = kNever;
      const Result<ImportSummary> summary = import_one(path, file);
      if (summary) {
        source_.count_stored(summary->rows_added + summary->rows_replaced, summary->rows_replaced);
        file.imported = file.version;
        file.imported_in_mid_line = file.in_mid_line;
        any = true;
      } else if (source_.is_stopped()) {
        break;
      } else {
        const std::string& why = summary.error().message;
        source_.count_rejects(why.find(" --") == why.npos ? why : why + " (each option is a key of the source)");
        if (summary.error().code == Errc::io || summary.error().code == Errc::limit)
          file.due = std::chrono::steady_clock::now() + kPatienceWithCutLine * settings_.settle;
      }
    }
    return any;
  }

  [[nodiscard]] Result<ImportSummary> import_one(const fs::path& path, const Watched& file) const {
    ImportRequest request = settings_.request;
    request.file_name = path.filename();
    if (file.imported_in_mid_line) request.on_conflict = "replace";  // Its last value may have been cut.
    GRIDFOLD_ASSIGN(const ByteSource bytes, open_for_import(path));
    return source_.host.import(request, [&](std::span<char> into) -> Result<std::size_t> {
      GRIDFOLD_ASSIGN(const std::size_t count, bytes(into));
      if (source_.is_stopped() || (count == 0 && version_of(path) != file.version))
        return fail(Errc::cancelled, "it changed while it was read");
      return count;
    });
  }

  [[nodiscard]] Result<> save_ledger() const {
    std::ostringstream ledger;
    for (const auto& [name, file] : files_) {
      if (!file.imported.empty())
        ledger << file.imported << ' ' << file.imported_in_mid_line << ' ' << std::quoted(name) << '\n';
    }
    return replace_file(ledger_file_, ledger.str(), kOwnerOnly);
  }

  [[nodiscard]] fs::path folder() const { return source_.host.folder / settings_.path; }

  const FolderSettings& settings_;
  SourceContext& source_;
  const fs::path ledger_file_;
  std::map<std::string, Watched> files_;
};

ImportRequest read_import_options(const TomlReader& toml, const SourceSettings& common) {
  const auto text = [&toml](std::string_view key) { return toml.text(key).value_or(""); };
  ImportRequest request{.table = normal_name(common.table_or_name()),
                        .zone = text("tz"),
                        .key = toml.texts("key"),
                        .tags = toml.texts("tag"),
                        .renames = toml.texts("rename"),
                        .date_order = text("date_order"),
                        .decimal_mark = text("decimal"),
                        .on_conflict = text("on_conflict"),
                        .format = text("format"),
                        .encoding = text("encoding"),
                        .skipped = toml.texts("skip"),
                        .stamps = text("stamps"),
                        .interval_minutes = static_cast<std::uint32_t>(toml.integer("interval", 1, 1440).value_or(0)),
                        .measurement = text("measurement"),
                        .precision = text("precision"),
                        .types = toml.texts("type"),
                        .missing = toml.texts("missing"),
                        .period = text("period"),
                        .threads = 1};
  if (common.node_in_key) toml.refuse("node_in_key", "is for live readings; here, list node in key");
  if (const Result<ImportOptions> options = check_options(request); !options)
    toml.refuse("kind", "is folder, whose keys are the options of gridfold import: " + options.error().message);
  return request;
}

SourceBody configure_folder(const TomlReader& toml, const SourceSettings& common) {
  const FolderSettings settings{read_required(toml, "path", "/var/spool/meters"), toml.text("pattern").value_or("*"),
                                from_seconds(toml.number("settle_s", 0.05, 3600).value_or(10)),
                                read_import_options(toml, common)};
  return [settings](SourceContext& source) { return FolderWatch(settings, source).run(); };
}

}  // namespace

const SourceKind kFolderSource{"folder", configure_folder};

}  // namespace gridfold
