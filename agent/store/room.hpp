// How much a store may grow: its quota, and the space left on its disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "agent/store/store.hpp"

namespace gridfold {

class Room {
 public:
  Room(std::filesystem::path folder, Quota quota) : folder_(std::move(folder)), quota_(std::move(quota)) {}

  [[nodiscard]] DiskUse use(std::span<const StoredTable> tables) const;

  // Whether the table's oldest splits go when the quota is passed.
  [[nodiscard]] bool yields(const TableSchema& table) const;

  // Refuses a write that adds `growth` bytes to the tables in all, and writes `next` of them now.
  [[nodiscard]] Result<> check(std::span<const StoredTable> tables, std::uint64_t growth, std::uint64_t next) const;

  // Whether the disk has too little left for writes.
  [[nodiscard]] bool is_short() const;

  // A file that holds space back, so that a store can still open and delete on a disk that something else has filled.
  void hold_reserve() const;  // Where the disk has room to spare.
  void spend_reserve_if_short() const;

 private:
  [[nodiscard]] std::uint64_t free_bytes() const;
  [[nodiscard]] std::uint64_t needed_bytes() const;

  const std::filesystem::path folder_;
  const Quota quota_;
};

}  // namespace gridfold
