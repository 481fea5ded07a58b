// Stands between SQLite and its files, to fail a chosen write and to show what a power cut would leave.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

struct sqlite3_file;

namespace gridfold::test {

// SQLite's default VFS while it lives. Every connection must be closed before it goes, and one thread uses it at a
// time.
class FaultyDisk {
 public:
  FaultyDisk();
  ~FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;

  enum class Fault : std::uint8_t {
    power_cut,  // That operation and all later ones fail.
    full_disk,  // It and all later writes fail, until `mend`.
    one_error,
  };

  // At the next write, sync, truncation or deletion but `spared`.
  void arm(Fault fault, int spared);
  void mend() { fault_.reset(); }
  [[nodiscard]] bool has_struck() const { return struck_; }

  // Writes into `folder` what had been synced. Unless `seed` is 0, a random half of the other sectors got there too.
  void leave_remains(const std::filesystem::path& folder, std::uint32_t seed) const;

  // As the kernel counts: every 4 kB page that a sync finds changed.
  [[nodiscard]] std::uint64_t bytes_to_card() const { return bytes_to_card_; }

 private:
  struct Hooks;
  struct Change {
    std::size_t offset;
    std::optional<std::string> bytes;  // nullopt truncates.
  };
  struct File {
    std::string synced;
    std::vector<Change> unsynced;
  };

  [[nodiscard]] int refusal(bool takes_room);

  std::map<std::string, File> files_;  // By path.
  std::optional<Fault> fault_;
  int spared_ = 0;
  bool struck_ = false;
  std::uint64_t bytes_to_card_ = 0;
};

}  // namespace gridfold::test
