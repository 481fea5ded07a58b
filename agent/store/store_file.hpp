// The store's SQLite file: its format, and the statements that read or change it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "agent/store/sqlite.hpp"
#include "agent/store/tail_log.hpp"
#include "schema/limits.hpp"

namespace gridfold {

inline constexpr std::string_view kStoreFile = "store.sqlite";
inline constexpr std::uint64_t kPageBytes = 4096;
inline constexpr std::uint64_t kWalBytes = 1024 * kPageBytes;  // SQLite empties its write-ahead log at about this size.

// For a store that nobody writes meanwhile: `frozen`, unless a crash has left commits beside its file.
[[nodiscard]] sqlite::Mode mode_for_reading(const std::filesystem::path& folder);

// One connection to the file. A split is loose, which means staged or retired, or else it belongs to a table.
// Errc::corrupt from reading one split is for Vault::blame to word.
class StoreFile {
 public:
  // Mode::create also lays out a file that has no format yet. Other files than a store of a known format are refused.
  [[nodiscard]] static Result<StoreFile> open(const std::filesystem::path& path, sqlite::Mode mode);

  // False for a file whose making was cut short: it holds nothing, and has nothing to ask.
  [[nodiscard]] bool is_laid_out() const { return laid_out_; }
  [[nodiscard]] bool was_outdated() const { return outdated_; }  // When opened. It can be read, but see migration.hpp.
  [[nodiscard]] sqlite::Connection& connection() { return connection_; }  // For the statements of rare jobs.

  [[nodiscard]] Result<std::vector<TableEntry>> tables();
  [[nodiscard]] Result<std::vector<SplitEntry>> splits_of(TableId table);
  [[nodiscard]] Result<std::vector<SplitEntry>> splits_within(TableId table, const Extent& extent);
  [[nodiscard]] Result<std::vector<SplitEntry>> tail(TableId table);
  [[nodiscard]] Result<std::optional<SplitEntry>> split_after(TableId table, SplitId after);  // The next by id.
  [[nodiscard]] Result<SplitEntry> split(SplitId id);
  [[nodiscard]] Result<std::vector<SplitId>> loose_splits();
  [[nodiscard]] Result<TailLog> logged(const TableEntry& table);
  [[nodiscard]] Result<Bytes> note(std::string_view key);                // Empty where there is none.
  [[nodiscard]] Result<std::int64_t> number_note(std::string_view key);  // 0 where there is none.

  // Calls `visit` with the table's record, unless it was dropped. All that `visit` reads is of the same commit.
  [[nodiscard]] Result<> at_one_commit(TableId table, const std::function<Result<>(const TableEntry&)>& visit);

  // The manifests of the table's splits that reach into [first_time, last_time], oldest split first. It fails rather
  // than pass over one. Belongs inside `at_one_commit`.
  using ManifestVisitor = std::function<Result<>(SplitId, const Result<Manifest>&)>;
  [[nodiscard]] Result<> for_each_manifest(const TableEntry& table, std::int64_t first_time, std::int64_t last_time,
                                           const ManifestVisitor& visit);

  // One blob for each of `refs`, checked. One that the split lacks is empty.
  [[nodiscard]] Result<std::vector<Bytes>> read_blobs(SplitId split, std::span<const BlobRef> refs);
  [[nodiscard]] Result<EncodedSplit> read_whole(SplitId split);
  [[nodiscard]] Result<EncodedSplit> read_whole(const SplitEntry& split);  // With `check_entry`.
  [[nodiscard]] Result<> check_entry(const SplitEntry& split, const EncodedSplit& whole) const;
  [[nodiscard]] Result<Extent> read_extent(SplitId split);  // From its manifest.
  [[nodiscard]] Result<Runs> read_runs(SplitId split);

  // SQLite's own check of the lists of splits and tables, or of every page.
  enum class Depth : std::uint8_t { lists, pages };
  [[nodiscard]] Result<> check_structure(Depth depth);

  // Makes durable the commits of a process that was killed before it waited for the disk.
  [[nodiscard]] Result<> checkpoint();

  [[nodiscard]] Result<std::uint64_t> free_bytes();    // Within the file.
  [[nodiscard]] Result<> shrink(std::uint64_t bytes);  // By at most so many of them.

  // The calls below belong inside `commit`. Only a durable commit waits for the disk; it covers all earlier ones too.
  enum class Durability : std::uint8_t { lazy, durable };
  [[nodiscard]] Result<> commit(Durability durability, const std::function<Result<>()>& work);

  [[nodiscard]] Result<> save_table(const TableEntry& table);
  [[nodiscard]] Result<> save_spare(const TableEntry& table);  // Its id and schema, on another page, for salvage.
  [[nodiscard]] Result<std::vector<SplitEntry>> drop_table(const TableEntry& table);  // Gives its splits, now retired.
  [[nodiscard]] Result<> append(LogEntry& log, const EncodedSplit& batch);
  [[nodiscard]] Result<SplitEntry> stage(const EncodedSplit& split, bool sealed);
  [[nodiscard]] Result<> publish(SplitId split, TableId table);
  [[nodiscard]] Result<> retire(SplitId split);
  [[nodiscard]] Result<> erase(SplitId split);
  [[nodiscard]] Result<> set_note(std::string_view key, const sqlite::Value& value);
  [[nodiscard]] Result<> mark_current();  // As a store in the present format.

 private:
  static constexpr TableId kLoose{0};

  // A blob's row id is its split's times this, plus its place in the manifest. Part of the format.
  static constexpr std::int64_t kBlobsPerSplit = 1 << 16;
  static_assert(kMaxColumns < kBlobsPerSplit);
  [[nodiscard]] static std::int64_t blob_row(SplitId split, std::size_t index) {
    return raw(split) * kBlobsPerSplit + static_cast<std::int64_t>(index);
  }

  explicit StoreFile(sqlite::Connection connection) : connection_(std::move(connection)) {}
  [[nodiscard]] Result<> lay_out();
  [[nodiscard]] Result<TableEntry> entry_in(const sqlite::Row& row) const;
  [[nodiscard]] Result<std::vector<SplitEntry>> splits_where(std::string_view condition,
                                                             std::initializer_list<sqlite::Value> parameters);
  [[nodiscard]] Result<EncodedSplit> read_manifest(SplitId split);  // With no blobs.

  sqlite::Connection connection_;
  bool laid_out_ = false;
  bool outdated_ = false;
};

}  // namespace gridfold
