// Reads a blob's pages many at a time. SQLite asks for each page alone, and the calls cost more than the copying.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>

namespace gridfold::sqlite {

// While it lives, it stands between a connection and its main file. It must not outlive one read transaction: only for
// that long is no page that the connection takes from the file overwritten.
class ReadAhead : private sqlite3_io_methods {
 public:
  explicit ReadAhead(sqlite3* database);
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  // So many bytes of one blob come next. They mostly lie in consecutive pages.
  void expect(std::size_t bytes) { expected_ = bytes; }

 private:
  static int read_through(sqlite3_file* file, void* into, int bytes, sqlite3_int64 offset);
  int read(void* into, std::size_t bytes, std::int64_t offset);

  sqlite3_file* file_ = nullptr;
  const sqlite3_io_methods* real_ = nullptr;
  ReadAhead* self_ = this;  // SQLite hands the methods back as const.
  std::unique_ptr<std::uint8_t[]> buffer_;
  std::int64_t begin_ = 0;  // Of what the buffer holds, in the file.
  std::int64_t end_ = 0;
  std::int64_t last_end_ = -1;  // Of the last page asked for.
  std::size_t expected_ = 0;
};

}  // namespace gridfold::sqlite
