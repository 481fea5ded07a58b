#include "agent/store/backup_file.hpp"

#include "agent/store/store_file.hpp"

namespace gridfold {
namespace {

constexpr std::string_view kTakenAtNote = "backup/time";
constexpr std::string_view kFileNotes = "backup/file/";  // Then the file's name.

}  // namespace

Result<> copy_store(const std::filesystem::path& from, sqlite::Mode mode, const std::filesystem::path& to) {
  std::error_code error;
  if (!std::filesystem::exists(from / kStoreFile, error) && !error) return {};
  GRIDFOLD_ASSIGN(StoreFile source, StoreFile::open(from / kStoreFile, mode));
  if (!source.is_laid_out()) return {};
  return source.connection().run("VACUUM INTO CAST(? AS TEXT)", {std::filesystem::absolute(to / kStoreFile).native()});
}

Result<> pack_backup(const std::filesystem::path& folder, const BackupExtras& extras) {
  GRIDFOLD_ASSIGN(StoreFile file, StoreFile::open(folder / kStoreFile, sqlite::Mode::create));
  GRIDFOLD_TRY(file.connection().script("PRAGMA journal_mode = DELETE"));
  return file.commit(StoreFile::Durability::durable, [&]() -> Result<> {
    for (const auto& [name, contents] : extras.files) {
      GRIDFOLD_TRY(file.set_note(std::string(kFileNotes) + name, Bytes(contents.begin(), contents.end())));
    }
    return file.set_note(kTakenAtNote, extras.taken_at);
  });
}

Result<BackupExtras> unpack_backup(const std::filesystem::path& folder) {
  GRIDFOLD_ASSIGN(StoreFile file, StoreFile::open(folder / kStoreFile, sqlite::Mode::create));
  BackupExtras extras;
  GRIDFOLD_ASSIGN(extras.taken_at, file.number_note(kTakenAtNote));
  if (extras.taken_at == 0) return fail(Errc::corrupt, "it lacks the mark of a backup");

  sqlite::Connection& connection = file.connection();
  GRIDFOLD_TRY(connection.script("PRAGMA secure_delete = ON"));  // The node's key is among the files.
  const auto keep = [&extras](const sqlite::Row& row) -> Result<> {
    const Bytes key = row.bytes(0);
    const Bytes contents = row.bytes(1);
    extras.files[std::string(key.begin(), key.end()).substr(kFileNotes.size())].assign(contents.begin(),
                                                                                       contents.end());
    return {};
  };
  GRIDFOLD_TRY(file.commit(StoreFile::Durability::durable, [&]() -> Result<> {
    GRIDFOLD_TRY(connection.run("DELETE FROM notes WHERE instr(key, ?) = 1 RETURNING key, value", {kFileNotes}, keep));
    return connection.run("DELETE FROM notes WHERE key = ?", {kTakenAtNote});
  }));
  GRIDFOLD_TRY(connection.script("PRAGMA journal_mode = WAL"));
  return extras;
}

}  // namespace gridfold
