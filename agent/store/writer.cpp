#include "agent/store/writer.hpp"

#include <algorithm>
#include <map>

#include "agent/store/overlap.hpp"
#include "agent/store/packer.hpp"
#include "agent/store/vault.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxTailBatches = 16;  // Each costs every query a read; the next write merges them.

// `table` with its value columns in the order of the rows: first those of `written`, then the rest.
TableSchema in_row_order(TableSchema table, const TableSchema& written) {
  std::erase_if(table.values, [&](const Field& field) { return std::ranges::count(written.values, field) > 0; });
  table.values.insert(table.values.begin(), written.values.begin(), written.values.end());
  return table;
}

// One commit: merges the new rows with the splits they touch, stages the outcome, and swaps it in.
class Revision {
 public:
  Revision(StoreFile& file, TableEntry table, const TableSchema& written)
      : file_(file), entry_(std::move(table)), row_schema_(in_row_order(entry_.table.schema, written)) {}

  Result<> choose_inputs(const Sorter& sorter, std::uint64_t new_rows, const WriteOptions& options) {
    OverlapFinder finder(file_, entry_);
    GRIDFOLD_TRY(sorter.for_each_piece([&finder](const Rows& keys) { return finder.find_rows(keys); }));
    if (options.dropped_series) GRIDFOLD_TRY(finder.find_series(*options.dropped_series));
    inputs_ = std::move(finder).touched();

    GRIDFOLD_ASSIGN(const std::vector<SplitEntry> tail, file_.tail(entry_.id));
    std::uint64_t tail_rows = new_rows;
    for (const SplitEntry& batch : tail) tail_rows += batch.rows;
    // A write that fills splits by itself leaves the tail alone: old rows would only widen its splits' extents.
    const std::size_t split_rows = split_capacity(row_schema_).rows;
    if (tail.size() >= kMaxTailBatches || (tail_rows >= split_rows && new_rows < split_rows)) {
      for (const SplitEntry& batch : tail) inputs_[batch.id] = batch;
    }
    return {};
  }

  Result<WriteCounts> merge(Sorter& sorter, const WriteOptions& options) {
    for (const auto& [id, split] : inputs_) {
      GRIDFOLD_ASSIGN(const Rows rows, file_.read_rows(id, row_schema_, row_schema_.values));
      GRIDFOLD_TRY(sorter.add(rows));
      input_names_[split.name] = id;
    }
    Packer packer(row_schema_, options, [this](const Rows& readings) { return add_split(readings); });
    GRIDFOLD_TRY(sorter.merge(
        row_schema_.values, options.merge_bytes,
        [&packer](const Rows& rows, std::size_t begin, std::size_t end) { return packer.add(rows, begin, end); }));
    return packer.finish();
  }

  Result<> publish(Vault& vault) {
    std::vector<SplitId> retired;
    for (const auto& [id, split] : inputs_) {
      retired.push_back(id);
      entry_.table.rows -= split.rows;
      entry_.table.bytes -= split.bytes;
    }
    GRIDFOLD_TRY(file_.commit(StoreFile::Durability::durable, [&]() -> Result<> {
      GRIDFOLD_TRY(stage_pending());
      GRIDFOLD_ASSIGN(entry_.id, file_.save_table(entry_.table));
      for (const SplitId id : staged_) GRIDFOLD_TRY(file_.publish(id, entry_.id));
      for (const SplitId id : retired) GRIDFOLD_TRY(file_.retire(id));
      return {};
    }));
    vault.published(entry_, retired);
    return {};
  }

 private:
  Result<> add_split(const Rows& readings) {
    EncodedSplit split = encode_split(readings, row_schema_);
    if (split.bytes > kMaxSplitBytes) return add_halves(readings);
    if (const auto unchanged = input_names_.find(split.name); unchanged != input_names_.end()) {
      inputs_.erase(unchanged->second);
      return {};
    }
    if (pending_) GRIDFOLD_TRY(file_.commit(StoreFile::Durability::lazy, [this] { return stage_pending(); }));
    entry_.table.rows += split.rows;
    entry_.table.bytes += split.bytes;
    const Capacity full = split_capacity(row_schema_);
    pending_is_sealed_ = readings.is_full({full.rows / 2, full.text_bytes / 2}) || split.bytes > kMaxSplitBytes / 4;
    pending_ = std::move(split);
    return {};
  }

  Result<> add_halves(const Rows& readings) {
    if (readings.size() == 1) return fail(Errc::limit, "one reading would take more than {} bytes", kMaxSplitBytes);
    const std::size_t middle = readings.size() / 2;
    for (const auto& [begin, end] : {std::pair(std::size_t{0}, middle), std::pair(middle, readings.size())}) {
      Rows half(row_schema_.values);
      half.append(readings, begin, end);
      GRIDFOLD_TRY(add_split(half));
    }
    return {};
  }

  Result<> stage_pending() {
    if (!pending_) return {};
    GRIDFOLD_ASSIGN(staged_.emplace_back(), file_.stage(*pending_, pending_is_sealed_));
    return {};
  }

  StoreFile& file_;
  TableEntry entry_;
  const TableSchema row_schema_;
  std::map<SplitId, SplitEntry> inputs_;  // Stored splits that are merged in, and so retired.
  std::map<SplitName, SplitId> input_names_;
  std::vector<SplitId> staged_;
  std::optional<EncodedSplit> pending_;  // The last split waits for the publishing commit: a small write is one commit.
  bool pending_is_sealed_ = false;
};

}  // namespace

Writer::Writer(Store& store) : vault_(*store.vault_), sorter_(store.folder()) {}

Result<> Writer::add(const Rows& rows) {
  rows_ += rows.size();
  return sorter_.add(rows);
}

Result<WriteCounts> Writer::commit(const TableSchema& schema, const WriteOptions& options) {
  const std::unique_lock lock = vault_.lock_for_writing();
  const std::optional<TableEntry> stored = vault_.table(schema.name);
  TableEntry entry = stored.value_or(TableEntry{.table = {.schema = schema}});
  GRIDFOLD_ASSIGN(entry.table.schema, united(entry.table.schema, schema));
  entry.table.schema.zone_assumed = schema.zone_assumed;  // A write may confirm the zone.
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());

  const auto revise = [&]() -> Result<WriteCounts> {
    Revision revision(file, entry, schema);
    if (stored) GRIDFOLD_TRY(revision.choose_inputs(sorter_, rows_, options));
    GRIDFOLD_ASSIGN(const WriteCounts counts, revision.merge(sorter_, options));
    if (options.approve) GRIDFOLD_TRY(options.approve(entry.table.schema));
    const bool changed =
        counts.repeated < rows_ || counts.dropped > 0 || !stored || stored->table.schema != entry.table.schema;
    if (changed) GRIDFOLD_TRY(revision.publish(vault_));
    return counts;
  };
  Result<WriteCounts> counts = revise();
  vault_.sweep(file);
  if (!counts) std::ignore = file.give_back_free_pages();
  return counts;
}

}  // namespace gridfold
