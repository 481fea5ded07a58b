// The store's SQLite file: its format, and every statement that reads or changes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "agent/store/split_format.hpp"
#include "agent/store/sqlite.hpp"
#include "agent/store/store.hpp"

namespace gridfold {

enum class TableId : std::int64_t {};  // Random, so that none is used again after a drop.

struct TableEntry {
  TableId id{};
  StoredTable table;
};

struct SplitEntry {
  SplitId id{};
  SplitName name{};
  std::uint32_t rows = 0;
  std::uint64_t bytes = 0;
  Extent extent;
};

// One connection to the file. A split is loose, which means staged or retired, or else it belongs to a table.
class StoreFile {
 public:
  // Mode::create also lays out a file that has no format yet. Other files than a store of a known format are refused.
  [[nodiscard]] static Result<StoreFile> open(const std::filesystem::path& path, sqlite::Mode mode);

  // False for a file whose making was cut short: it holds nothing, and has nothing to ask.
  [[nodiscard]] bool is_laid_out() const { return laid_out_; }

  [[nodiscard]] Result<std::vector<TableEntry>> tables();
  [[nodiscard]] Result<std::vector<SplitEntry>> splits_within(TableId table, const Extent& extent);
  [[nodiscard]] Result<std::vector<SplitEntry>> tail(TableId table);
  [[nodiscard]] Result<std::vector<SplitId>> loose_splits();

  // Calls `visit` with the table's number of rows, unless it was dropped. All that `visit` reads is of the same commit.
  [[nodiscard]] Result<> at_one_commit(TableId table, const std::function<Result<>(std::uint64_t rows)>& visit);

  // The manifests of the table's splits that reach into [first_time, last_time], oldest split first.
  using ManifestVisitor = std::function<Result<>(SplitId, const Manifest&)>;
  [[nodiscard]] Result<> for_each_manifest(TableId table, std::int64_t first_time, std::int64_t last_time,
                                           const ManifestVisitor& visit);

  // One blob for each of `refs`, checked. One that the split lacks is empty.
  [[nodiscard]] Result<std::vector<Bytes>> read_blobs(SplitId split, std::span<const BlobRef> refs);

  // A split's rows with their origin Rows::kStored, and with the value columns `values`.
  [[nodiscard]] Result<Rows> read_rows(SplitId split, const TableSchema& schema, std::span<const Field> values);

  // The calls below belong inside `commit`. Only a durable commit waits for the disk; it covers all earlier ones too.
  enum class Durability : std::uint8_t { lazy, durable };
  [[nodiscard]] Result<> commit(Durability durability, const std::function<Result<>()>& work);

  [[nodiscard]] Result<TableId> save_table(const StoredTable& table);
  [[nodiscard]] Result<std::vector<SplitId>> drop_table(TableId table);  // Gives its splits, now retired.
  [[nodiscard]] Result<SplitId> stage(const EncodedSplit& split, bool sealed);
  [[nodiscard]] Result<> publish(SplitId split, TableId table);
  [[nodiscard]] Result<> retire(SplitId split);
  [[nodiscard]] Result<> erase(SplitId split);
  [[nodiscard]] Result<> give_back_free_pages();

 private:
  explicit StoreFile(sqlite::Connection connection) : connection_(std::move(connection)) {}
  [[nodiscard]] Result<> lay_out();
  [[nodiscard]] Result<std::vector<SplitId>> splits_of(TableId table);
  [[nodiscard]] Result<std::vector<SplitEntry>> splits_where(std::string_view condition,
                                                             std::initializer_list<sqlite::Value> parameters);

  sqlite::Connection connection_;
  bool laid_out_ = false;
};

}  // namespace gridfold
