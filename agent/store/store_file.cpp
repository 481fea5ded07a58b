#include "agent/store/store_file.hpp"

#include <algorithm>

#include "schema/ids.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kApplicationId = 0x67666C64;  // "gfld"
constexpr std::int64_t kFormatVersion = 2;           // Raise it with any change that an older build would misread.

// Blobs have a table of their own, so that listing splits reads few pages and publishing one rewrites no blob.
constexpr const char* kLayout = R"(
  CREATE TABLE tables (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, record BLOB NOT NULL);
  CREATE TABLE splits (id INTEGER PRIMARY KEY, table_id INTEGER NOT NULL, sealed INTEGER NOT NULL,
                       first_time INTEGER NOT NULL, last_time INTEGER NOT NULL,
                       first_series BLOB NOT NULL, last_series BLOB NOT NULL,
                       row_count INTEGER NOT NULL, bytes INTEGER NOT NULL, name BLOB NOT NULL, manifest BLOB NOT NULL);
  CREATE INDEX splits_by_time ON splits (table_id, sealed, last_time, first_time);
  CREATE TABLE blobs (id INTEGER PRIMARY KEY, content BLOB NOT NULL);
  CREATE TABLE logs (id INTEGER PRIMARY KEY, content BLOB NOT NULL);
  CREATE TABLE notes (key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
)";

// Naming both values of `sealed` lets SQLite seek in the index by time.
constexpr std::string_view kInTimeRange = "table_id = ? AND sealed IN (0, 1) AND last_time >= ? AND first_time <= ?";

// The operating system caches the file, so SQLite keeps little more than the pages of one lookup.
constexpr const char* kReading = "PRAGMA cache_size = 16";

std::string text_of(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }

SplitName name_in(const Bytes& bytes) {
  SplitName name{};
  if (bytes.size() == name.size()) std::ranges::copy(bytes, name.begin());
  return name;
}

}  // namespace

sqlite::Mode mode_for_reading(const std::filesystem::path& folder) {
  const auto may_exist = [&folder](const char* suffix) {
    std::error_code error;
    return std::filesystem::exists((folder / kStoreFile) += suffix, error) || error;
  };
  return may_exist("-wal") || may_exist("-journal") ? sqlite::Mode::existing : sqlite::Mode::frozen;
}

Result<StoreFile> StoreFile::open(const std::filesystem::path& path, sqlite::Mode mode) {
  GRIDFOLD_ASSIGN(sqlite::Connection connection, sqlite::Connection::open(path, mode));
  GRIDFOLD_ASSIGN(const std::int64_t application, connection.integer("PRAGMA application_id"));
  GRIDFOLD_ASSIGN(const std::int64_t version, connection.integer("PRAGMA user_version"));
  if (application != (version == 0 ? 0 : kApplicationId)) {
    return fail(Errc::corrupt, "{} is not a gridfold store; move it away or use another folder", path.string());
  }
  if (version > kFormatVersion) {
    return fail(Errc::unsupported, "{} has format {}, and this gridfold reads formats up to {}: upgrade gridfold",
                path.string(), version, kFormatVersion);
  }
  StoreFile file(std::move(connection));
  file.laid_out_ = version != 0;
  file.outdated_ = file.laid_out_ && version < kFormatVersion;
  const std::string writing = fmt::format("PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = {}", kWalBytes);
  GRIDFOLD_TRY(file.connection_.script(mode == sqlite::Mode::create ? writing.c_str() : kReading));
  if (mode == sqlite::Mode::create && !file.laid_out_) GRIDFOLD_TRY(file.lay_out());
  return file;
}

Result<> StoreFile::lay_out() {
  const std::string settings =
      fmt::format("PRAGMA page_size = {}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL", kPageBytes);
  GRIDFOLD_TRY(connection_.script(settings.c_str()));
  GRIDFOLD_TRY(commit(Durability::lazy,
                      [this] { return connection_.script(kLayout).and_then([this] { return mark_current(); }); }));
  laid_out_ = true;
  return {};
}

Result<> StoreFile::mark_current() {
  return connection_.script(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kFormatVersion).c_str());
}

// `row` has a table's id and record.
Result<TableEntry> StoreFile::entry_in(const sqlite::Row& row) const {
  Result<TableEntry> entry = decode_entry(row.bytes(1));
  if (!entry) return connection_.damaged(entry.error().message);
  if (raw(entry->id) != row.integer(0)) return connection_.damaged("a table's record is out of place");
  return entry;
}

Result<std::vector<TableEntry>> StoreFile::tables() {
  std::vector<TableEntry> entries;
  GRIDFOLD_TRY(connection_.run("SELECT id, record FROM tables", {}, [&](const sqlite::Row& row) -> Result<> {
    GRIDFOLD_ASSIGN(entries.emplace_back(), entry_in(row));
    return {};
  }));
  GRIDFOLD_ASSIGN(const std::int64_t named, connection_.integer("SELECT count(*) FROM tables WHERE name >= ''"));
  if (named != std::ssize(entries)) return connection_.damaged("its two lists of tables differ");
  return entries;
}

Result<std::vector<SplitEntry>> StoreFile::splits_where(std::string_view condition,
                                                        std::initializer_list<sqlite::Value> parameters) {
  std::vector<SplitEntry> entries;
  const auto add = [&entries](const sqlite::Row& row) -> Result<> {
    entries.push_back({.id = SplitId{row.integer(0)},
                       .name = name_in(row.bytes(1)),
                       .rows = static_cast<std::uint32_t>(row.integer(2)),
                       .bytes = static_cast<std::uint64_t>(row.integer(3)),
                       .sealed = row.integer(4) != 0,
                       .extent = {text_of(row.bytes(5)), text_of(row.bytes(6)), row.integer(7), row.integer(8)}});
    return {};
  };
  constexpr std::string_view kColumns =
      "id, name, row_count, bytes, sealed, first_series, last_series, first_time, last_time";
  GRIDFOLD_TRY(connection_.run(fmt::format("SELECT {} FROM splits WHERE {}", kColumns, condition), parameters, add));
  return entries;
}

Result<std::vector<SplitEntry>> StoreFile::splits_of(TableId table) {
  return splits_where("table_id = ?", {raw(table)});
}

Result<std::vector<SplitEntry>> StoreFile::splits_within(TableId table, const Extent& extent) {
  return splits_where(fmt::format("{} AND last_series >= ? AND first_series <= ?", kInTimeRange),
                      {raw(table), extent.first_time, extent.last_time, extent.first_series, extent.last_series});
}

Result<std::vector<SplitEntry>> StoreFile::tail(TableId table) {
  return splits_where("table_id = ? AND sealed = 0", {raw(table)});
}

Result<std::optional<SplitEntry>> StoreFile::split_after(TableId table, SplitId after) {
  GRIDFOLD_ASSIGN(auto found, splits_where("+table_id = ? AND id > ? ORDER BY id LIMIT 1", {raw(table), raw(after)}));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Result<SplitEntry> StoreFile::split(SplitId id) {
  GRIDFOLD_ASSIGN(auto found, splits_where("id = ?", {raw(id)}));
  if (found.empty()) return connection_.damaged("a split is missing");
  return std::move(found.front());
}

Result<std::vector<SplitId>> StoreFile::loose_splits() {
  std::vector<SplitId> ids;
  GRIDFOLD_TRY(connection_.run("SELECT id FROM splits WHERE table_id = ?", {raw(kLoose)}, [&](const sqlite::Row& row) {
    ids.push_back(SplitId{row.integer(0)});
    return Result<>();
  }));
  return ids;
}

Result<TailLog> StoreFile::logged(const TableEntry& table) {
  if (table.log.end == 0) return TailLog();
  Bytes used(table.log.end);
  const sqlite::Connection::BlobRead read{table.log.row, used};
  if (const Result<> done = connection_.read_blobs("logs", "content", {&read, 1}); !done) {
    if (done.error().code != Errc::corrupt) return Failure(done.error());
    used.clear();
  }
  return decode_log(table.log, used);
}

Result<Bytes> StoreFile::note(std::string_view key) {
  Bytes value;
  GRIDFOLD_TRY(connection_.run("SELECT value FROM notes WHERE key = ?", {key}, [&value](const sqlite::Row& row) {
    value = row.bytes(0);
    return Result<>();
  }));
  return value;
}

Result<std::int64_t> StoreFile::number_note(std::string_view key) {
  return connection_.integer("SELECT value FROM notes WHERE key = ?", {key});
}

// A statement keeps its read transaction open while it stands on a row.
Result<> StoreFile::at_one_commit(TableId table, const std::function<Result<>(const TableEntry&)>& visit) {
  return connection_.run("SELECT id, record FROM tables WHERE id = ?", {raw(table)},
                         [&](const sqlite::Row& row) { return entry_in(row).and_then(visit); });
}

// SQLite has no checksums, so a flipped bit in its index would hide a split but for the table's digest.
Result<> StoreFile::for_each_manifest(const TableEntry& table, std::int64_t first_time, std::int64_t last_time,
                                      const ManifestVisitor& visit) {
  std::uint64_t digest = 0;
  std::uint64_t unseen = 0;  // The sum of the wanted ids.
  const auto count = [&](const sqlite::Row& row) -> Result<> {
    const SplitId id{row.integer(0)};
    digest += digest_of(id, row.integer(1), row.integer(2));
    if (row.integer(2) >= first_time && row.integer(1) <= last_time) unseen += static_cast<std::uint64_t>(id);
    return {};
  };
  GRIDFOLD_TRY(
      connection_.run("SELECT id, first_time, last_time FROM splits WHERE table_id = ?", {raw(table.id)}, count));

  const auto show = [&](const sqlite::Row& row) {
    unseen -= static_cast<std::uint64_t>(row.integer(0));
    const Bytes bytes = row.bytes(2);
    return visit(SplitId{row.integer(0)}, Manifest::open(bytes, row.bytes(1)));
  };
  constexpr std::string_view kQuery =
      "SELECT id, name, manifest FROM splits WHERE id IN (SELECT id FROM splits WHERE {}) ORDER BY id";
  GRIDFOLD_TRY(connection_.run(fmt::format(kQuery, kInTimeRange), {raw(table.id), first_time, last_time}, show));
  if (digest == table.digest && unseen == 0) return {};
  return connection_.damaged(fmt::format("the list of the splits of {} fails its checksum", table.table.schema.name));
}

Result<std::vector<Bytes>> StoreFile::read_blobs(SplitId split, std::span<const BlobRef> refs) {
  std::vector<Bytes> blobs(refs.size());
  std::vector<sqlite::Connection::BlobRead> reads;
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (refs[i].bytes > kMaxSplitBytes) return fail(Errc::corrupt, "a column is too large");
    blobs[i].resize(refs[i].bytes);
    if (refs[i].bytes > 0) reads.push_back({blob_row(split, refs[i].index), blobs[i]});
  }
  GRIDFOLD_TRY(connection_.read_blobs("blobs", "content", reads));
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (refs[i].bytes > 0 && !refs[i].matches(blobs[i])) return fail(Errc::corrupt, "a column fails its checksum");
  }
  return blobs;
}

Result<EncodedSplit> StoreFile::read_manifest(SplitId split) {
  EncodedSplit found;
  GRIDFOLD_TRY(
      connection_.run("SELECT name, manifest FROM splits WHERE id = ?", {raw(split)}, [&](const sqlite::Row& row) {
        found = {.name = name_in(row.bytes(0)), .manifest = row.bytes(1)};
        return Result<>();
      }));
  return found;
}

Result<EncodedSplit> StoreFile::read_whole(SplitId split) {
  GRIDFOLD_ASSIGN(EncodedSplit whole, read_manifest(split));
  GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(whole.manifest, whole.name));
  GRIDFOLD_ASSIGN(whole.blobs, read_blobs(split, manifest.blobs()));
  whole.take_totals(manifest);
  return whole;
}

Result<EncodedSplit> StoreFile::read_whole(const SplitEntry& split) {
  GRIDFOLD_ASSIGN(EncodedSplit whole, read_whole(split.id));
  GRIDFOLD_TRY(check_entry(split, whole));
  return whole;
}

Result<> StoreFile::check_entry(const SplitEntry& split, const EncodedSplit& whole) const {
  if (whole.extent == split.extent && whole.rows == split.rows && whole.bytes == split.bytes) return {};
  return connection_.damaged("a split differs from its entry");
}

Result<Extent> StoreFile::read_extent(SplitId split) {
  GRIDFOLD_ASSIGN(const EncodedSplit head, read_manifest(split));
  return Manifest::open(head.manifest, head.name).map(&Manifest::extent);
}

Result<Runs> StoreFile::read_runs(SplitId split) {
  GRIDFOLD_ASSIGN(const EncodedSplit head, read_manifest(split));
  GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(head.manifest, head.name));
  GRIDFOLD_ASSIGN(const std::vector<Bytes> blobs, read_blobs(split, std::array{manifest.runs()}));
  return decode_runs(blobs.front());
}

Result<> StoreFile::check_structure(Depth depth) {
  const auto judge = [this](const sqlite::Row& row) -> Result<> {
    const std::string finding = text_of(row.bytes(0));
    if (finding == "ok") return {};
    return connection_.damaged(finding.substr(finding.rfind('\n') + 1));  // Its first line may be a heading.
  };
  if (depth == Depth::pages) return connection_.run("PRAGMA integrity_check(1)", {}, judge);
  GRIDFOLD_TRY(connection_.run("PRAGMA integrity_check(tables)", {}, judge));
  return connection_.run("PRAGMA integrity_check(splits)", {}, judge);
}

}  // namespace gridfold
