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
  PinnedSplits(Vault& vault, std::vector<Field> columns)
      : vault_(vault), generation_(vault.pin()), columns_(std::move(columns)) {}
  ~PinnedSplits() override { vault_.unpin(generation_); }
  PinnedSplits(const PinnedSplits&) = delete;
  PinnedSplits& operator=(const PinnedSplits&) = delete;

  Result<> pin(const TableEntry& entry, std::span<const ColumnRange> ranges) {
    return vault_.read([&](StoreFile& file) {
      return file.at_one_commit(entry.id, [&](std::uint64_t rows) {
        version_ = {vault_.lineage_of(entry.id), rows};
        return list(file, entry, ranges);
      });
    });
  }

  [[nodiscard]] TableVersion version() const override { return version_; }
  [[nodiscard]] std::span<const SplitSize> splits() const override { return sizes_; }

  [[nodiscard]] Result<Split> read(std::size_t index) const override {
    const std::span<const BlobRef> refs = std::span(refs_).subspan(index * columns_.size(), columns_.size());
    Split split{.rows = sizes_.at(index).rows};
    GRIDFOLD_TRY(vault_.read([&](StoreFile& file) -> Result<> {
      GRIDFOLD_ASSIGN(split.columns, file.read_blobs(ids_[index], refs));
      return {};
    }));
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

 private:
  Result<> list(StoreFile& file, const TableEntry& entry, std::span<const ColumnRange> ranges) {
    const TableSchema& schema = entry.table.schema;
    for (const Field& stored : schema.fields()) GRIDFOLD_TRY(check_type(schema, stored));

    std::int64_t first_time = std::numeric_limits<std::int64_t>::min();
    std::int64_t last_time = std::numeric_limits<std::int64_t>::max();
    for (const ColumnRange& range : ranges) {
      if (range.column == kNodeColumn && !is_between(range, vault_.node_name())) return {};
      if (range.column != time_field(schema).name) continue;
      narrow(range.low, first_time);
      narrow(range.high, last_time);
    }
    const StoreFile::ManifestVisitor consider = [&](SplitId id, const Manifest& manifest) -> Result<> {
      const auto allows = [&](const ColumnRange& range) {
        return range.column == kNodeColumn || manifest.may_hold(range);
      };
      return std::ranges::all_of(ranges, allows) ? add(schema, id, manifest) : Result<>();
    };
    return file.for_each_manifest(entry.id, first_time, last_time, consider);
  }

  [[nodiscard]] Result<> check_type(const TableSchema& schema, const Field& stored) const {
    for (const Field& wanted : columns_) {
      if (wanted.name != stored.name || wanted.type == stored.type) continue;
      const bool is_key = std::ranges::count(schema.key, stored.name, &Field::name) > 0;
      if (is_key && stored.type == Type::integer && wanted.type == Type::text) continue;
      return fail(Errc::conflict, "column {} of table {} is {} on node {}, but the query takes it for {}", stored.name,
                  schema.name, sql_name(stored.type), vault_.node_name(), sql_name(wanted.type));
    }
    return {};
  }

  Result<> add(const TableSchema& schema, SplitId id, const Manifest& manifest) {
    SplitSize size{.rows = manifest.rows()};
    for (const Field& column : columns_) {
      const BlobRef& ref = refs_.emplace_back(manifest.blob(column.name));
      size.bytes += ref.bytes;
      // A write may have come between reading the schema and reading this split.
      if (ref.bytes > 0 && ref.type != column.type) GRIDFOLD_TRY(check_type(schema, {column.name, ref.type}));
    }
    ids_.push_back(id);
    sizes_.push_back(size);
    return {};
  }

  Vault& vault_;
  const Vault::Generation generation_;
  const std::vector<Field> columns_;
  TableVersion version_;
  std::vector<SplitId> ids_;
  std::vector<SplitSize> sizes_;
  std::vector<BlobRef> refs_;  // For each split, one for each column.
};

}  // namespace

Result<std::shared_ptr<const Snapshot>> pin_snapshot(Vault& vault, const Scan& scan) {
  auto snapshot = std::make_shared<PinnedSplits>(vault, scan.columns);
  if (const std::optional<TableEntry> entry = vault.table(scan.table)) GRIDFOLD_TRY(snapshot->pin(*entry, scan.ranges));
  return snapshot;
}

}  // namespace gridfold
