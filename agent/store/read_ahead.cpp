#include "agent/store/read_ahead.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gridfold::sqlite {
namespace {

constexpr std::size_t kBufferBytes = 64U << 10;  // The most that SQLite itself ever reads in one call.

}  // namespace

ReadAhead::ReadAhead(sqlite3* database) : sqlite3_io_methods(), buffer_(new std::uint8_t[kBufferBytes]) {
  sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file_));
  real_ = std::exchange(file_->pMethods, static_cast<sqlite3_io_methods*>(this));
  static_cast<sqlite3_io_methods&>(*this) = *real_;
  xRead = read_through;
}

ReadAhead::~ReadAhead() { file_->pMethods = real_; }

int ReadAhead::read_through(sqlite3_file* file, void* into, int bytes, sqlite3_int64 offset) {
  return static_cast<const ReadAhead*>(file->pMethods)->self_->read(into, static_cast<std::size_t>(bytes), offset);
}

int ReadAhead::read(void* into, std::size_t bytes, std::int64_t offset) {
  const std::int64_t end = offset + static_cast<std::int64_t>(bytes);
  const bool follows_on = std::exchange(last_end_, end) == offset;
  const std::size_t wanted = std::min(expected_ / bytes * bytes, kBufferBytes);
  expected_ -= std::min(expected_, bytes);
  if (offset < begin_ || end > end_) {
    begin_ = end_ = offset;
    // A failure, such as at the end of the file, is left for the plain read to report.
    if (!follows_on || wanted <= bytes ||
        real_->xRead(file_, buffer_.get(), static_cast<int>(wanted), offset) != SQLITE_OK) {
      return real_->xRead(file_, into, static_cast<int>(bytes), offset);
    }
    end_ += static_cast<std::int64_t>(wanted);
  }
  std::memcpy(into, buffer_.get() + (offset - begin_), bytes);
  return SQLITE_OK;
}

}  // namespace gridfold::sqlite
