// Finds the stored splits that new rows touch: those with a run of the same series that spans a new row's time.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "agent/store/vault.hpp"

namespace gridfold {

class OverlapFinder {
 public:
  OverlapFinder(Vault& vault, StoreFile& file, const TableEntry& table, const TailLog& log)
      : vault_(vault), file_(file), table_(table), log_(log) {}

  [[nodiscard]] Result<> find_rows(const Rows& sorted);
  [[nodiscard]] Result<> find_times(std::int64_t first, std::int64_t last);
  [[nodiscard]] Result<> find_series(std::string_view series);

  [[nodiscard]] bool touches_log() const { return touches_log_; }
  [[nodiscard]] std::map<SplitId, SplitEntry> touched() && { return std::move(touched_); }

 private:
  using RunTest = std::function<bool(std::string_view series, std::int64_t first, std::int64_t last)>;

  [[nodiscard]] Result<> find(const Extent& extent, const RunTest& touches);
  [[nodiscard]] Result<const Runs*> runs_of(const SplitEntry& split);

  Vault& vault_;
  StoreFile& file_;
  const TableEntry& table_;
  const TailLog& log_;
  bool touches_log_ = false;
  std::map<SplitId, SplitEntry> touched_;
  std::map<SplitId, Runs> cache_;  // A large import asks about the same splits once for each piece of it.
  std::size_t cached_bytes_ = 0;
  Runs uncached_;
};

}  // namespace gridfold
