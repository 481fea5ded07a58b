#include "agent/store/snapshot.hpp"

#include <algorithm>
#include <limits>

#include "agent/store/vault.hpp"

namespace gridfold {
namespace {

bool is_between(const ColumnRange& range, const std::string& text) {
  const Bound value = text;
  const auto is_text = [](const std::optional<Bound>& bound) { return bound && bound->index() == 2; };
  return !(is_text(range.low) && value < range.low) && !(is_text(range.high) && value > range.high);
}

void narrow(const std::optional<Bound>& bound, std::int64_t& time) {
  if (bound && std::holds_alternative<std::int64_t>(*bound)) time = std::get<std::int64_t>(*bound);
}

class PinnedSplits final : public Snapshot {
 public:
  PinnedSplits(Vault& vault, const Scan& scan)
      : vault_(vault), generation_(vault.pin()), columns_(scan.columns), ranked_(scan.ranked) {}
  ~PinnedSplits() override { vault_.unpin(generation_); }
  PinnedSplits(const PinnedSplits&) = delete;
  PinnedSplits& operator=(const PinnedSplits&) = delete;

  Result<> pin(const Scan& scan) {
    return vault_.read_table(scan.table, [&](StoreFile& file, const TableEntry& entry) {
      version_ = vault_.version_of(entry);
      schema_ = entry.table.schema;
      return list(file, entry, scan.ranges);
    });
  }

  [[nodiscard]] TableVersion version() const override { return version_; }
  [[nodiscard]] std::span<const SplitSize> splits() const override { return sizes_; }
  [[nodiscard]] std::span<const ColumnRange> bounds(std::size_t index) const override {
    return std::span(bounds_).subspan(index * ranked_.size(), ranked_.size());
  }

  [[nodiscard]] Result<Split> read(std::size_t index) const override {
    const std::span<const BlobRef> refs = std::span(refs_).subspan(index * columns_.size(), columns_.size());
    Split split{.rows = sizes_.at(index).rows};
    GRIDFOLD_ASSIGN(split.columns, blobs_of(index, refs));
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].name == kNodeColumn) {
        split.columns[i] = encode_constant(vault_.node_name(), split.rows);
      } else if (refs[i].bytes > 0 && refs[i].type != columns_[i].type) {
        GRIDFOLD_ASSIGN(const Column ids, decode_column(split.columns[i]));
        split.columns[i] = encode_column(ids_as_text(ids));
      }
    }
    return split;
  }

  [[nodiscard]] Result<> for_each_unseen_span(Seen& seen,
                                              const std::function<Result<>(const SeriesSpan&)>& visit) const override {
    for (std::size_t index = 0; index < sizes_.size(); ++index) {
      if (seen.contains(marks_[index])) continue;
      GRIDFOLD_ASSIGN(const std::vector<Bytes> blobs, blobs_of(index, {&runs_[index], 1}));
      GRIDFOLD_ASSIGN(const Runs runs, decode_runs(blobs.front()));
      for (std::size_t i = 0; i < runs.series.size(); ++i) {
        GRIDFOLD_TRY(visit({std::string(runs.series.text(i)), runs.first_times[i], runs.last_times[i]}));
      }
    }
    seen = {marks_.begin(), marks_.end()};
    return {};
  }

 private:
  [[nodiscard]] Result<std::vector<Bytes>> blobs_of(std::size_t index, std::span<const BlobRef> refs) const {
    std::vector<Bytes> blobs;
    if (index >= ids_.size()) {
      const EncodedSplit& batch = logged_[index - ids_.size()];
      for (const BlobRef& ref : refs) blobs.push_back(ref.bytes > 0 ? batch.blobs[ref.index] : Bytes());
      return blobs;
    }
    GRIDFOLD_TRY(vault_.read([&](StoreFile& file) -> Result<> {
      Result<std::vector<Bytes>> read = file.read_blobs(ids_[index], refs);
      if (!read) return blame(file, ids_[index], read.error());
      blobs = std::move(*read);
      return {};
    }));
    return blobs;
  }

  [[nodiscard]] Result<> blame(StoreFile& file, SplitId id, const Error& error) const {
    GRIDFOLD_ASSIGN(const SplitEntry split, file.split(id));
    return vault_.blame(schema_, split, error);
  }

  Result<> list(StoreFile& file, const TableEntry& entry, std::span<const ColumnRange> ranges) {
    for (const Field& stored : schema_.fields()) GRIDFOLD_TRY(check_type(stored));

    std::int64_t first_time = std::numeric_limits<std::int64_t>::min();
    std::int64_t last_time = std::numeric_limits<std::int64_t>::max();
    for (const ColumnRange& range : ranges) {
      if (range.column == kNodeColumn && !is_between(range, vault_.node_name())) return {};
      if (range.column != time_field(schema_).name) continue;
      narrow(range.low, first_time);
      narrow(range.high, last_time);
    }
    const StoreFile::ManifestVisitor consider = [&](SplitId id, const Result<Manifest>& manifest) -> Result<> {
      if (!manifest) return blame(file, id, manifest.error());
      if (add_if_needed(*manifest, ranges)) ids_.push_back(id);
      return {};
    };
    GRIDFOLD_TRY(file.for_each_manifest(entry, first_time, last_time, consider));
    return entry.log.last_time < first_time || entry.log.first_time > last_time ? Result<>()
                                                                                : list_log(file, entry, ranges);
  }

  // The log is overwritten once it is sealed, so the snapshot keeps its own copy.
  Result<> list_log(StoreFile& file, const TableEntry& entry, std::span<const ColumnRange> ranges) {
    GRIDFOLD_ASSIGN(TailLog log, file.logged(entry));
    if (log.lost) return vault_.blame(schema_, *log.lost, {Errc::corrupt});
    for (EncodedSplit& batch : log.batches) {
      GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(batch.manifest, batch.name));
      if (add_if_needed(manifest, ranges)) logged_.push_back(std::move(batch));
    }
    return {};
  }

  [[nodiscard]] Result<> check_type(const Field& stored) const {
    for (const Field& wanted : columns_) {
      if (wanted.name != stored.name || wanted.type == stored.type) continue;
      const bool is_key = std::ranges::count(schema_.key, stored.name, &Field::name) > 0;
      if (is_key && stored.type == Type::integer && wanted.type == Type::text) continue;
      return fail(Errc::conflict, "column {} of table {} is {} on node {}, but the query takes it for {}", stored.name,
                  schema_.name, sql_name(stored.type), vault_.node_name(), sql_name(wanted.type));
    }
    return {};
  }

  bool add_if_needed(const Manifest& manifest, std::span<const ColumnRange> ranges) {
    const auto allows = [&](const ColumnRange& range) {
      return range.column == kNodeColumn || manifest.may_hold(range);
    };
    if (!std::ranges::all_of(ranges, allows)) return false;
    SplitSize size{.rows = manifest.rows(), .name = manifest.name()};
    for (const Field& column : columns_) {
      size.bytes += refs_.emplace_back(manifest.blob(column.name)).bytes;
      // A taker declines an input that is larger than its task's size.
      if (column.name == kNodeColumn)
        size.bytes += static_cast<std::uint32_t>(encode_constant(vault_.node_name(), size.rows).size());
    }
    for (const std::string& column : ranked_) bounds_.push_back(manifest.bounds(column));
    runs_.push_back(manifest.runs());
    marks_.push_back(runs_.back().checksum + manifest.blob(kTimeColumn).checksum);
    sizes_.push_back(size);
    return true;
  }

  Vault& vault_;
  const Vault::Generation generation_;
  const std::vector<Field> columns_;
  const std::vector<std::string> ranked_;
  TableVersion version_;
  TableSchema schema_;
  std::vector<SplitId> ids_;
  std::vector<EncodedSplit> logged_;  // They come after those with ids.
  std::vector<SplitSize> sizes_;
  std::vector<BlobRef> refs_;  // For each split, one for each column.
  std::vector<BlobRef> runs_;
  std::vector<std::uint64_t> marks_;
  std::vector<ColumnRange> bounds_;  // For each split, one for each ranked column.
};

}  // namespace

Result<std::shared_ptr<const Snapshot>> pin_snapshot(Vault& vault, const Scan& scan) {
  auto snapshot = std::make_shared<PinnedSplits>(vault, scan);
  GRIDFOLD_TRY(snapshot->pin(scan));
  return snapshot;
}

}  // namespace gridfold
