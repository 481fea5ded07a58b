// The chores that keep a store sound and small. Each call is a short step, so that writes come in between.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/store/store.hpp"

namespace gridfold {

class StoreFile;
struct TableEntry;

// Safe to call from any thread.
class Upkeep {
 public:
  explicit Upkeep(Store& store) : vault_(*store.vault_) {}

  // Deletes some readings from before `before`, and says how many; 0 once no more are due. A split that also has later
  // ones is rewritten only when its oldest is `grace` overdue, which bounds how often that happens.
  [[nodiscard]] Result<std::uint64_t> expire_some(const std::string& table, std::int64_t before, std::int64_t grace);

  // Meets the quota, erases what snapshots held, and hands space back where much is unused or the disk is short.
  [[nodiscard]] Result<> tidy();

  // Reads all of the table's next split after `after`, and gives its entry; nullopt after the last. What it finds shows
  // in Store::damaged.
  [[nodiscard]] Result<std::optional<SplitEntry>> check_next(const std::string& table, SplitId after);

  // Checks the lists of tables and splits, and each table's log. Errc::corrupt where the file itself is damaged.
  [[nodiscard]] Result<> check_lists();

  // All of the above checks and every page, at once.
  [[nodiscard]] Result<> check_everything();

  // Deletes the splits that are known to be damaged and still fail, and gives them.
  [[nodiscard]] Result<std::vector<Damage>> discard_damaged();

  // The time that retention last believed; 0 where it never ran.
  [[nodiscard]] Result<std::int64_t> believed_time();
  [[nodiscard]] Result<> set_believed_time(std::int64_t time);

 private:
  [[nodiscard]] Result<bool> is_sound(StoreFile& file, const TableEntry& table, const SplitEntry& split);
  [[nodiscard]] Result<> discard_in(StoreFile& file, const TableEntry& table, std::vector<Damage>& discarded);

  Vault& vault_;
};

}  // namespace gridfold
