// Bytes set aside to be read again: in memory while they are few, then in a nameless file that no crash leaves behind.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold {

// Fails, with `cause` and a last `cure`, where `bytes` more would take the room that is kept for new readings.
[[nodiscard]] Result<> check_room_for_job(const std::filesystem::path& folder, std::uint64_t bytes,
                                          std::string_view cause, std::string_view cure);

class Spool {
 public:
  // A job's spool holds less in memory, and fails with Errc::limit rather than take the last of the disk.
  enum class Use : std::uint8_t { import, job };

  explicit Spool(std::filesystem::path folder, Use use = Use::import) : folder_(std::move(folder)), use_(use) {}
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  [[nodiscard]] std::uint64_t size() const { return written_ + pending_.size(); }
  [[nodiscard]] Result<> append(std::span<const std::byte> bytes);

  // Fills `out` with bytes that were appended.
  [[nodiscard]] Result<> read(std::uint64_t offset, std::span<std::byte> out) const;

 private:
  [[nodiscard]] Result<> flush();
  [[nodiscard]] Result<> check_room() const;

  std::filesystem::path folder_;
  Use use_;
  int file_ = -1;
  std::uint64_t written_ = 0;
  std::vector<std::byte> pending_;
};

}  // namespace gridfold
