#include "agent/store/sqlite.hpp"

#include <sqlite3.h>

#include <optional>
#include <system_error>

#include "agent/store/read_ahead.hpp"

namespace gridfold::sqlite {
namespace {

constexpr int kBusyMilliseconds = 30'000;  // Outlasts another connection's recovery of the log on a slow card.

std::string uri_of(const std::filesystem::path& file) {
  std::string uri = "file:";
  for (const char c : file.string()) uri += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return uri;
}

int bind(sqlite3_stmt* statement, int index, std::int64_t value) { return sqlite3_bind_int64(statement, index, value); }

template <class Span>
int bind(sqlite3_stmt* statement, int index, Span bytes) {
  if (bytes.empty()) return sqlite3_bind_zeroblob(statement, index, 0);  // A null pointer would bind NULL.
  return sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), SQLITE_STATIC);
}

}  // namespace

std::int64_t Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }

Bytes Row::bytes(int column) const {
  const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
  return {data, data + sqlite3_column_bytes(statement_, column)};
}

void Connection::Closer::operator()(sqlite3* database) const { sqlite3_close_v2(database); }
void Connection::Closer::operator()(sqlite3_blob* blob) const { sqlite3_blob_close(blob); }
void Connection::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Connection> Connection::open(const std::filesystem::path& file, Mode mode) {
  // By default each connection fills a block of pages that it may never need, and all threads share a lock to count
  // bytes.
  [[maybe_unused]] static const int configured =
      sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0) | sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | (mode == Mode::create ? SQLITE_OPEN_CREATE : 0) |
                    (mode == Mode::frozen ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
  const std::string uri = uri_of(file) + (mode == Mode::frozen ? "?immutable=1" : "");
  sqlite3* database = nullptr;
  const int code = sqlite3_open_v2(uri.c_str(), &database, flags, nullptr);
  Connection connection;
  connection.file_ = file.string();
  connection.database_.reset(database);
  GRIDFOLD_TRY(connection.checked(code));
  sqlite3_busy_timeout(database, kBusyMilliseconds);
  return connection;
}

Failure Connection::damaged(std::string_view finding) const {
  return fail(Errc::corrupt, "{} is damaged ({}); stop the agent and run gridfold salvage, or restore a backup", file_,
              finding);
}

Result<> Connection::checked(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return {};
  const char* reason = sqlite3_errmsg(database_.get());
  if (code == SQLITE_FULL) return fail(Errc::io, "{}: the disk is full; make room and try again", file_);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) return damaged(reason);
  const int system = sqlite3_system_errno(database_.get());
  if (system == 0 || (code != SQLITE_IOERR && code != SQLITE_CANTOPEN)) return fail(Errc::io, "{}: {}", file_, reason);
  return fail(Errc::io, "{}: {}: {}", file_, reason, std::generic_category().message(system));
}

Result<> Connection::script(const char* statements) {
  return checked(sqlite3_exec(database_.get(), statements, nullptr, nullptr, nullptr));
}

Result<> Connection::run(std::string_view statement, std::initializer_list<Value> parameters,
                         const std::function<Result<>(const Row&)>& visit) {
  sqlite3_stmt* prepared = nullptr;
  GRIDFOLD_TRY(checked(
      sqlite3_prepare_v2(database_.get(), statement.data(), static_cast<int>(statement.size()), &prepared, nullptr)));
  const std::unique_ptr<sqlite3_stmt, Closer> owner(prepared);
  int index = 0;
  for (const Value& parameter : parameters) {
    GRIDFOLD_TRY(checked(std::visit([&](auto value) { return bind(prepared, ++index, value); }, parameter)));
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
    if (visit) GRIDFOLD_TRY(visit(Row(prepared)));
  }
  return checked(code);
}

Result<std::int64_t> Connection::integer(std::string_view statement, std::initializer_list<Value> parameters) {
  std::int64_t value = 0;
  GRIDFOLD_TRY(run(statement, parameters, [&value](const Row& row) -> Result<> {
    value = row.integer(0);
    return {};
  }));
  return value;
}

Result<> Connection::transaction(const std::function<Result<>()>& work) {
  GRIDFOLD_TRY(script("BEGIN IMMEDIATE"));
  Result<> outcome = work().and_then([this] { return script("COMMIT"); });
  if (!outcome) std::ignore = script("ROLLBACK");  // It fails where SQLite has already rolled back.
  return outcome;
}

Result<> Connection::read_blobs(const char* table, const char* column, std::span<const BlobRead> reads) {
  std::unique_ptr<sqlite3_blob, Closer> blob;
  std::optional<ReadAhead> ahead;  // Within the transaction, which lasts as long as `blob`.
  for (const BlobRead& read : reads) {
    if (ahead) {
      ahead->expect(0);
      GRIDFOLD_TRY(checked(sqlite3_blob_reopen(blob.get(), read.row)));
    } else {
      sqlite3_blob* opened = nullptr;
      GRIDFOLD_TRY(checked(sqlite3_blob_open(database_.get(), "main", table, column, read.row, 0, &opened)));
      blob.reset(opened);
      ahead.emplace(database_.get());
    }
    ahead->expect(read.into.size());
    GRIDFOLD_TRY(checked(sqlite3_blob_read(blob.get(), read.into.data(), static_cast<int>(read.into.size()), 0)));
  }
  return {};
}

Result<> Connection::write_blob(const char* table, const char* column, std::int64_t row, std::uint32_t offset,
                                ByteView bytes) {
  sqlite3_blob* opened = nullptr;
  GRIDFOLD_TRY(checked(sqlite3_blob_open(database_.get(), "main", table, column, row, 1, &opened)));
  const std::unique_ptr<sqlite3_blob, Closer> blob(opened);
  return checked(sqlite3_blob_write(opened, bytes.data(), static_cast<int>(bytes.size()), static_cast<int>(offset)));
}

}  // namespace gridfold::sqlite
