#include "agent/store/eviction.hpp"

#include <algorithm>

namespace gridfold {

Result<> evict_over_quota(Vault& vault, StoreFile& file) {
  std::vector<StoredTable> tables = vault.tables();
  const auto is_over = [&] {
    const DiskUse use = vault.room().use(tables);
    return use.quota_bytes != 0 && use.used_bytes > use.quota_bytes;
  };
  if (!is_over()) return {};

  std::vector<std::pair<StoredTable*, SplitEntry>> candidates;
  for (StoredTable& table : tables) {
    if (!vault.room().yields(table.schema)) continue;
    GRIDFOLD_ASSIGN(std::vector<SplitEntry> splits, file.splits_of(vault.table(table.schema.name).value().id));
    for (SplitEntry& split : splits) candidates.emplace_back(&table, std::move(split));
  }
  // By their newest readings, so that one row stamped 1970 does not take new ones with it.
  std::ranges::sort(candidates, {},
                    [](const auto& entry) { return std::pair(entry.second.extent.last_time, entry.second.id); });

  std::map<std::string, Swap> changes;
  for (auto& [table, split] : candidates) {
    if (!is_over()) break;
    table->bytes -= split.bytes;
    changes[table->schema.name].retired.push_back(std::move(split));
  }
  for (auto& [name, change] : changes) GRIDFOLD_TRY(vault.swap(file, vault.table(name).value(), std::move(change)));
  return {};
}

}  // namespace gridfold
