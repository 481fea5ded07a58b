#include "agent/store/upkeep.hpp"

#include <algorithm>
#include <limits>

#include "agent/store/damage.hpp"
#include "agent/store/eviction.hpp"
#include "agent/store/revision.hpp"
#include "agent/store/store_shelf.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

using TimeLimits = std::numeric_limits<std::int64_t>;

constexpr std::string_view kBelievedTimeNote = "retention/time";
constexpr std::uint64_t kRowsPerTrim = std::uint64_t{4} * kMaxSplitRows;  // Live writes wait while these are rewritten.

Result<std::uint64_t> delete_whole(Vault& vault, StoreFile& file, const TableEntry& table,
                                   std::vector<SplitEntry> splits) {
  std::uint64_t rows = 0;
  for (const SplitEntry& split : splits) rows += split.rows;
  GRIDFOLD_TRY(vault.swap(file, table, {.retired = std::move(splits)}));
  return rows;
}

Result<std::uint64_t> trim(Vault& vault, StoreFile& file, const TableEntry& table, std::span<const SplitEntry> splits,
                           bool with_log, std::int64_t before) {
  const WriteOptions options{.merge_bytes = 4 * kMegabyte, .dropped_before = before};
  Sorter sorter(vault.folder());
  Revision revision(vault, file, table, table.table.schema);
  GRIDFOLD_TRY(revision.choose_inputs(sorter, 0, options));
  for (std::uint64_t rows = 0; !splits.empty() && rows < kRowsPerTrim; splits = splits.subspan(1)) {
    revision.take(splits.front());
    rows += splits.front().rows;
  }
  if (with_log) {
    GRIDFOLD_ASSIGN(TailLog log, file.logged(table));
    revision.take(std::move(log));
  }
  GRIDFOLD_ASSIGN(const WriteCounts counts, revision.merge(sorter, options));
  GRIDFOLD_TRY(revision.publish());
  return counts.dropped;
}

}  // namespace

Result<std::uint64_t> Upkeep::expire_some(const std::string& table, std::int64_t before, std::int64_t grace) {
  const std::unique_lock lock = vault_.lock_for_writing();
  const std::optional<TableEntry> entry = vault_.table(table);
  if (!entry || !entry->table.schema.can_expire()) return 0;
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());
  GRIDFOLD_ASSIGN(const std::vector<SplitEntry> reaching,
                  file.splits_within(entry->id, any_series(TimeLimits::min(), before - 1)));
  std::vector<SplitEntry> expired;
  std::vector<SplitEntry> overdue;
  for (const SplitEntry& split : reaching) {
    // Only a checked manifest may condemn a split: its entry has no checksum.
    const Result<Extent> extent = file.read_extent(split.id);
    if (!extent) {
      std::ignore = vault_.blame(entry->table.schema, split, extent.error());
    } else if (extent->last_time < before) {
      expired.push_back(split);
    } else if (extent->first_time < before - grace && !vault_.is_damaged(table, split.id)) {
      overdue.push_back(split);
    }
  }
  const LogEntry& log = entry->log;
  const bool log_is_due = log.rows > 0 && (log.last_time < before || log.first_time < before - grace);
  if (expired.empty() && overdue.empty() && !log_is_due) return 0;
  Result<std::uint64_t> rows = expired.empty() ? trim(vault_, file, *entry, overdue, log_is_due, before)
                                               : delete_whole(vault_, file, *entry, std::move(expired));
  vault_.sweep(file);
  return rows;
}

Result<> Upkeep::tidy() {
  const std::unique_lock lock = vault_.lock_for_writing();
  if (vault_.tables().empty()) return {};
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());
  GRIDFOLD_TRY(evict_over_quota(vault_, file));
  vault_.sweep(file);
  GRIDFOLD_ASSIGN(const std::uint64_t unused, file.free_bytes());
  const Room& room = vault_.room();
  if (room.is_short() || unused > room.use(vault_.tables()).used_bytes / 8) vault_.give_back(file);
  room.hold_reserve();
  return {};
}

Result<bool> Upkeep::is_sound(StoreFile& file, const TableEntry& table, const SplitEntry& split) {
  const Result<EncodedSplit> whole = file.read_whole(split.id);
  if (whole) {
    vault_.absolve(table.table.schema.name, split.id);
    return file.check_entry(split, *whole).map([] { return true; });
  }
  const Failure failure = vault_.blame(table.table.schema, split, whole.error());
  if (failure.value().code != Errc::corrupt) return failure;
  return false;
}

Result<std::optional<SplitEntry>> Upkeep::check_next(const std::string& table, SplitId after) {
  std::optional<SplitEntry> split;
  GRIDFOLD_TRY(vault_.read_table(table, [&](StoreFile& file, const TableEntry& entry) -> Result<> {
    GRIDFOLD_ASSIGN(split, file.split_after(entry.id, after));
    if (split) GRIDFOLD_TRY(is_sound(file, entry, *split));
    return {};
  }));
  return split;
}

Result<> Upkeep::check_lists() {
  const auto check_table = [this](StoreFile& file, const TableEntry& entry) -> Result<> {
    const auto skip = [](SplitId, const Result<Manifest>&) { return Result<>(); };
    GRIDFOLD_TRY(file.for_each_manifest(entry, TimeLimits::max(), TimeLimits::min(), skip));  // For the digest.
    GRIDFOLD_ASSIGN(const TailLog log, file.logged(entry));
    if (log.lost) std::ignore = vault_.blame(entry.table.schema, *log.lost, {Errc::corrupt});
    return {};
  };
  const std::vector<StoredTable> tables = vault_.tables();
  if (tables.empty()) return {};
  for (const StoredTable& table : tables) GRIDFOLD_TRY(vault_.read_table(table.schema.name, check_table));
  return vault_.read([](StoreFile& file) { return file.check_structure(StoreFile::Depth::lists); });
}

Result<> Upkeep::check_everything() {
  const std::vector<StoredTable> tables = vault_.tables();
  if (tables.empty()) return {};
  for (const StoredTable& table : tables) {
    for (std::optional split = SplitEntry(); split;) {
      GRIDFOLD_ASSIGN(split, check_next(table.schema.name, split->id));
    }
  }
  GRIDFOLD_TRY(check_lists());
  return vault_.read([](StoreFile& file) { return file.check_structure(StoreFile::Depth::pages); });
}

Result<std::vector<Damage>> Upkeep::discard_damaged() {
  const std::unique_lock lock = vault_.lock_for_writing();
  std::vector<Damage> discarded;
  if (vault_.damaged().empty()) return discarded;
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());
  for (const StoredTable& table : vault_.tables()) {
    const std::string& name = table.schema.name;
    if (vault_.is_damaged(name, SplitId{})) {
      // Sealing the log keeps its sound batches, and makes a damaged split of the rest.
      GRIDFOLD_TRY(trim(vault_, file, vault_.table(name).value(), {}, true, TimeLimits::min()));
    }
    GRIDFOLD_TRY(discard_in(file, vault_.table(name).value(), discarded));
  }
  vault_.sweep(file);
  return discarded;
}

Result<> Upkeep::discard_in(StoreFile& file, const TableEntry& table, std::vector<Damage>& discarded) {
  GRIDFOLD_ASSIGN(const std::vector<SplitEntry> splits, file.splits_of(table.id));
  std::vector<SplitEntry> damaged;
  for (const SplitEntry& split : splits) {
    if (!vault_.is_damaged(table.table.schema.name, split.id)) continue;
    GRIDFOLD_ASSIGN(const bool sound, is_sound(file, table, split));
    if (sound) continue;
    damaged.push_back(split);
    discarded.push_back(describe_damage(vault_.node_name(), table.table.schema, split));
  }
  if (damaged.empty()) return {};
  const auto disown_copies = [&] { return void_copy_note(file, table.table.schema.name); };
  return vault_.swap(file, table, {.retired = std::move(damaged), .also = disown_copies});
}

Result<std::int64_t> Upkeep::believed_time() {
  std::int64_t time = 0;
  GRIDFOLD_TRY(vault_.read([&time](StoreFile& file) -> Result<> {
    GRIDFOLD_ASSIGN(time, file.number_note(kBelievedTimeNote));
    return {};
  }));
  return time;
}

Result<> Upkeep::set_believed_time(std::int64_t time) {
  const std::unique_lock lock = vault_.lock_for_writing();
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());
  return file.commit(StoreFile::Durability::durable, [&] { return file.set_note(kBelievedTimeNote, time); });
}

}  // namespace gridfold
