#include "agent/store/store_file.hpp"

#include <algorithm>

#include "schema/ids.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kApplicationId = 0x67666C64;  // "gfld"
constexpr std::int64_t kFormatVersion = 1;           // Raise it with any change that an older build would misread.
constexpr TableId kLoose{0};

// A blob's row id is its split's times this, plus its place in the manifest. Part of the format.
constexpr std::int64_t kBlobsPerSplit = 1 << 16;
static_assert(kMaxColumns <= kBlobsPerSplit);

// Blobs have a table of their own, so that listing splits reads few pages and publishing one rewrites no blob.
constexpr const char* kLayout = R"(
  CREATE TABLE tables (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, schema BLOB NOT NULL,
                       row_count INTEGER NOT NULL, bytes INTEGER NOT NULL);
  CREATE TABLE splits (id INTEGER PRIMARY KEY, table_id INTEGER NOT NULL, sealed INTEGER NOT NULL,
                       first_time INTEGER NOT NULL, last_time INTEGER NOT NULL,
                       first_series BLOB NOT NULL, last_series BLOB NOT NULL,
                       row_count INTEGER NOT NULL, bytes INTEGER NOT NULL, name BLOB NOT NULL, manifest BLOB NOT NULL);
  CREATE INDEX splits_by_time ON splits (table_id, sealed, last_time, first_time);
  CREATE TABLE blobs (id INTEGER PRIMARY KEY, content BLOB NOT NULL);
)";

// Naming both values of `sealed` lets SQLite seek in the index by time.
constexpr std::string_view kInTimeRange = "table_id = ? AND sealed IN (0, 1) AND last_time >= ? AND first_time <= ?";

// The operating system caches the file, so SQLite keeps little more than the pages of one lookup.
constexpr const char* kReading = "PRAGMA cache_size = 16";
constexpr const char* kWriting = "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 4194304";

std::int64_t blob_row(SplitId split, std::size_t index) {
  return raw(split) * kBlobsPerSplit + static_cast<std::int64_t>(index);
}

Failure damaged(SplitId split, std::string_view why) {
  return fail(Errc::corrupt, "stored split {} is damaged: {}; restore the store from a backup", raw(split), why);
}

// `row` has the split's id, name and manifest.
Result<> show_manifest(const sqlite::Row& row, const StoreFile::ManifestVisitor& visit) {
  const SplitId id{row.integer(0)};
  const Bytes bytes = row.bytes(2);
  const Result<Manifest> manifest = Manifest::open(bytes, row.bytes(1));
  return manifest ? visit(id, *manifest) : damaged(id, manifest.error().message);
}

std::string text_of(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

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
  GRIDFOLD_TRY(file.connection_.script(mode == sqlite::Mode::create ? kWriting : kReading));
  if (mode == sqlite::Mode::create && !file.laid_out_) GRIDFOLD_TRY(file.lay_out());
  return file;
}

Result<> StoreFile::lay_out() {
  GRIDFOLD_TRY(
      connection_.script("PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"));
  const std::string script =
      fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kLayout, kApplicationId, kFormatVersion);
  GRIDFOLD_TRY(commit(Durability::lazy, [&] { return connection_.script(script.c_str()); }));
  laid_out_ = true;
  return {};
}

Result<std::vector<TableEntry>> StoreFile::tables() {
  std::vector<TableEntry> entries;
  const auto add = [&entries](const sqlite::Row& row) -> Result<> {
    GRIDFOLD_ASSIGN(TableSchema schema, decode_schema(row.bytes(1)));
    entries.push_back(
        {TableId{row.integer(0)},
         {std::move(schema), static_cast<std::uint64_t>(row.integer(2)), static_cast<std::uint64_t>(row.integer(3))}});
    return {};
  };
  GRIDFOLD_TRY(connection_.run("SELECT id, schema, row_count, bytes FROM tables", {}, add));
  return entries;
}

Result<std::vector<SplitEntry>> StoreFile::splits_where(std::string_view condition,
                                                        std::initializer_list<sqlite::Value> parameters) {
  std::vector<SplitEntry> entries;
  const auto add = [&entries](const sqlite::Row& row) -> Result<> {
    SplitEntry entry{.id = SplitId{row.integer(0)},
                     .rows = static_cast<std::uint32_t>(row.integer(2)),
                     .bytes = static_cast<std::uint64_t>(row.integer(3)),
                     .extent = {text_of(row.bytes(4)), text_of(row.bytes(5)), row.integer(6), row.integer(7)}};
    const Bytes name = row.bytes(1);
    if (name.size() != entry.name.size()) return damaged(entry.id, "it has no name");
    std::ranges::copy(name, entry.name.begin());
    entries.push_back(std::move(entry));
    return {};
  };
  constexpr std::string_view kColumns = "id, name, row_count, bytes, first_series, last_series, first_time, last_time";
  GRIDFOLD_TRY(connection_.run(fmt::format("SELECT {} FROM splits WHERE {}", kColumns, condition), parameters, add));
  return entries;
}

Result<std::vector<SplitEntry>> StoreFile::splits_within(TableId table, const Extent& extent) {
  return splits_where(fmt::format("{} AND last_series >= ? AND first_series <= ?", kInTimeRange),
                      {raw(table), extent.first_time, extent.last_time, extent.first_series, extent.last_series});
}

Result<std::vector<SplitEntry>> StoreFile::tail(TableId table) {
  return splits_where("table_id = ? AND sealed = 0", {raw(table)});
}

Result<std::vector<SplitId>> StoreFile::loose_splits() { return splits_of(kLoose); }

Result<std::vector<SplitId>> StoreFile::splits_of(TableId table) {
  std::vector<SplitId> ids;
  GRIDFOLD_TRY(connection_.run("SELECT id FROM splits WHERE table_id = ?", {raw(table)}, [&](const sqlite::Row& row) {
    ids.push_back(SplitId{row.integer(0)});
    return Result<>();
  }));
  return ids;
}

// A statement keeps its read transaction open while it stands on a row.
Result<> StoreFile::at_one_commit(TableId table, const std::function<Result<>(std::uint64_t rows)>& visit) {
  return connection_.run("SELECT row_count FROM tables WHERE id = ?", {raw(table)}, [&visit](const sqlite::Row& row) {
    return visit(static_cast<std::uint64_t>(row.integer(0)));
  });
}

Result<> StoreFile::for_each_manifest(TableId table, std::int64_t first_time, std::int64_t last_time,
                                      const ManifestVisitor& visit) {
  return connection_.run(
      fmt::format("SELECT id, name, manifest FROM splits WHERE id IN (SELECT id FROM splits WHERE {}) ORDER BY id",
                  kInTimeRange),
      {raw(table), first_time, last_time}, [&visit](const sqlite::Row& row) { return show_manifest(row, visit); });
}

Result<std::vector<Bytes>> StoreFile::read_blobs(SplitId split, std::span<const BlobRef> refs) {
  std::vector<Bytes> blobs(refs.size());
  std::vector<sqlite::Connection::BlobRead> reads;
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (refs[i].bytes > kMaxSplitBytes) return damaged(split, "a column is too large");
    blobs[i].resize(refs[i].bytes);
    if (refs[i].bytes > 0) reads.push_back({blob_row(split, refs[i].index), blobs[i]});
  }
  GRIDFOLD_TRY(connection_.read_blobs("blobs", "content", reads));
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (refs[i].bytes > 0 && !refs[i].matches(blobs[i])) return damaged(split, "a column fails its checksum");
  }
  return blobs;
}

Result<Rows> StoreFile::read_rows(SplitId split, const TableSchema& schema, std::span<const Field> values) {
  std::vector<Field> fields = stored_key(schema);
  const std::size_t key_size = fields.size();
  fields.push_back(time_field(schema));
  fields.insert(fields.end(), values.begin(), values.end());

  std::vector<BlobRef> refs;
  std::size_t count = 0;
  const ManifestVisitor find_blobs = [&](SplitId, const Manifest& manifest) -> Result<> {
    count = manifest.rows();
    for (const Field& field : fields) refs.push_back(manifest.blob(field.name));
    return {};
  };
  GRIDFOLD_TRY(connection_.run("SELECT id, name, manifest FROM splits WHERE id = ?", {raw(split)},
                               [&](const sqlite::Row& row) { return show_manifest(row, find_blobs); }));
  if (count == 0) return damaged(split, "it has no rows");
  GRIDFOLD_ASSIGN(const std::vector<Bytes> blobs, read_blobs(split, refs));

  std::vector<Column> columns;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Column& column = columns.emplace_back(Column{.type = fields[i].type});
    if (blobs[i].empty() && i > key_size) {
      append_null(column, count);
      continue;
    }
    GRIDFOLD_ASSIGN(column, decode_column(blobs[i]));
    if (i < key_size && column.type == Type::integer) column = ids_as_text(column);
    if (column.size() != count || column.type != (i < key_size ? Type::text : fields[i].type)) {
      return damaged(split, "a column does not fit its table");
    }
  }
  Rows rows;
  rows.columns[Rows::kSeries] = series_from(std::span(columns).first(key_size), count);
  rows.columns[Rows::kTime].integers = std::move(columns[key_size].integers);
  rows.columns[Rows::kOrigin].integers.assign(count, Rows::kStored);
  for (Column& column : std::span(columns).subspan(key_size + 1)) rows.columns.push_back(std::move(column));
  return rows;
}

Result<> StoreFile::commit(Durability durability, const std::function<Result<>()>& work) {
  const bool durable = durability == Durability::durable;
  GRIDFOLD_TRY(connection_.script(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
  return connection_.transaction(work);
}

Result<TableId> StoreFile::save_table(const StoredTable& table) {
  GRIDFOLD_ASSIGN(
      const std::int64_t id,
      connection_.integer("INSERT INTO tables VALUES (random() | 1, CAST(?1 AS TEXT), ?2, ?3, ?4) "
                          "ON CONFLICT (name) DO UPDATE SET schema = ?2, row_count = ?3, bytes = ?4 RETURNING id",
                          {table.schema.name, encode_schema(table.schema), static_cast<std::int64_t>(table.rows),
                           static_cast<std::int64_t>(table.bytes)}));
  return TableId{id};
}

Result<std::vector<SplitId>> StoreFile::drop_table(TableId table) {
  GRIDFOLD_ASSIGN(std::vector<SplitId> splits, splits_of(table));
  for (const SplitId split : splits) GRIDFOLD_TRY(retire(split));
  GRIDFOLD_TRY(connection_.run("DELETE FROM tables WHERE id = ?", {raw(table)}));
  return splits;
}

Result<SplitId> StoreFile::stage(const EncodedSplit& split, bool sealed) {
  const Extent& extent = split.extent;
  GRIDFOLD_ASSIGN(const std::int64_t id,
                  connection_.integer("INSERT INTO splits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                                      {raw(kLoose), std::int64_t{sealed}, extent.first_time, extent.last_time,
                                       extent.first_series, extent.last_series, std::int64_t{split.rows},
                                       static_cast<std::int64_t>(split.bytes), split.name, split.manifest}));
  for (std::size_t i = 0; i < split.blobs.size(); ++i) {
    GRIDFOLD_TRY(connection_.run("INSERT INTO blobs VALUES (?, ?)", {blob_row(SplitId{id}, i), split.blobs[i]}));
  }
  return SplitId{id};
}

Result<> StoreFile::publish(SplitId split, TableId table) {
  return connection_.run("UPDATE splits SET table_id = ? WHERE id = ?", {raw(table), raw(split)});
}

Result<> StoreFile::retire(SplitId split) { return publish(split, kLoose); }

Result<> StoreFile::erase(SplitId split) {
  const std::int64_t first = blob_row(split, 0);
  GRIDFOLD_TRY(connection_.run("DELETE FROM blobs WHERE id >= ? AND id < ?", {first, first + kBlobsPerSplit}));
  return connection_.run("DELETE FROM splits WHERE id = ?", {raw(split)});
}

Result<> StoreFile::give_back_free_pages() { return connection_.script("PRAGMA incremental_vacuum"); }

}  // namespace gridfold
