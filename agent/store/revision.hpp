// One commit: merges new rows with the splits that they touch, stages the outcome, and swaps it in.
#pragma once

#include <map>

#include "agent/store/vault.hpp"
#include "agent/store/writer.hpp"

namespace gridfold {

// Its user holds the write lock.
class Revision {
 public:
  // The new rows have the value columns of `written`.
  Revision(Vault& vault, StoreFile& file, TableEntry table, const TableSchema& written);

  // Takes in what the new rows touch, and the tail when that is due to be merged.
  [[nodiscard]] Result<> choose_inputs(const Sorter& sorter, std::uint64_t new_rows, const WriteOptions& options);
  void take(const SplitEntry& split);
  void take(TailLog log);

  // Whether it may be published while `paused` is being merged: the two share no reading and no input.
  [[nodiscard]] bool can_pass(const Revision& paused) const;

  // It calls `pause` often, outside any transaction. After revisions have passed it there, it needs `rebase`.
  [[nodiscard]] Result<WriteCounts> merge(
      Sorter& sorter, const WriteOptions& options, const std::function<void()>& pause = [] {});
  void rebase(TableEntry table) { entry_ = std::move(table); }
  [[nodiscard]] Result<> publish();

 private:
  [[nodiscard]] Result<> take_tail_if_due(std::uint64_t other_rows);
  [[nodiscard]] Result<Rows> read_input(const SplitEntry& split);
  [[nodiscard]] Result<> add_split(const Rows& readings);
  [[nodiscard]] Result<> add_halves(const Rows& readings);
  [[nodiscard]] Result<> check_room() const;
  [[nodiscard]] Result<> stage_last();

  Vault& vault_;
  StoreFile& file_;
  TableEntry entry_;
  const TableSchema row_schema_;
  std::map<SplitId, SplitEntry> inputs_;  // Stored splits that are merged in, and so retired.
  std::map<SplitName, SplitId> input_names_;
  std::vector<EncodedSplit> logged_;                            // Merged in too.
  std::optional<std::pair<std::int64_t, std::int64_t>> times_;  // It changes no reading outside them.
  bool may_log_ = false;
  bool only_deletes_ = false;
  Swap change_;
};

}  // namespace gridfold
