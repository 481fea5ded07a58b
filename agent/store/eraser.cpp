#include "agent/store/eraser.hpp"

#include "agent/store/sieve.hpp"
#include "agent/store/vault.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kRowsPerErasure = std::uint64_t{4} * kMaxSplitRows;  // Live writes wait while these are read.
constexpr std::uint64_t kRowsPerGlance = 1024;  // What a look at a split's manifest and runs counts for.

}  // namespace

// Each split is rewritten by itself, so none comes to span more series or times than it did.
class Eraser::Step {
 public:
  Step(Eraser& eraser, StoreFile& file, const TableEntry& table, const Sieve& sieve)
      : eraser_(eraser), file_(file), table_(table), schema_(table.table.schema), sieve_(sieve) {}

  Result<bool> run() {
    GRIDFOLD_ASSIGN(const bool is_last, sift_splits());
    if (is_last) GRIDFOLD_TRY(sift_log());
    if (deleted_ > 0) GRIDFOLD_TRY(eraser_.vault_.swap(file_, table_, std::move(change_)));
    eraser_.rows_ += deleted_;
    return is_last;
  }

 private:
  using Share = Sieve::Share;

  // False where some are left for the next step.
  Result<bool> sift_splits() {
    const Extent times = any_series(eraser_.deletion_.first_time, eraser_.deletion_.last_time);
    GRIDFOLD_ASSIGN(const std::vector<SplitEntry> splits, file_.splits_within(table_.id, times));
    for (const SplitEntry& split : splits) {
      if (eraser_.spared_.contains(split.name)) continue;
      if (work_ >= kRowsPerErasure) return false;
      work_ += kRowsPerGlance;
      const Result<std::uint64_t> gone = sift(split);
      if (!gone) return eraser_.vault_.blame(schema_, split, gone.error());
      if (*gone == 0) eraser_.spared_.insert(split.name);
      if (*gone > 0) change_.retired.push_back(split);
      deleted_ += *gone;
    }
    return true;
  }

  // Gives the number of rows that go. Only a checked manifest may condemn a split: its entry has no checksum.
  Result<std::uint64_t> sift(const SplitEntry& split) {
    GRIDFOLD_ASSIGN(const Extent extent, file_.read_extent(split.id));
    Share share = sieve_.share_of(extent);
    if (share == Share::perhaps_some) {
      GRIDFOLD_ASSIGN(const Runs runs, file_.read_runs(split.id));
      share = sieve_.share_of(runs);
    }
    if (share != Share::perhaps_some) return share == Share::all ? split.rows : 0;
    GRIDFOLD_ASSIGN(const EncodedSplit whole, file_.read_whole(split));
    return rewrite(whole, split.sealed);
  }

  // Where the log loses a row, what is left of it becomes small splits, which the next write merges.
  Result<> sift_log() {
    const LogEntry& used = table_.log;
    if (used.rows == 0 || sieve_.share_of(any_series(used.first_time, used.last_time)) == Share::none) return {};
    GRIDFOLD_ASSIGN(const TailLog log, file_.logged(table_));
    if (log.lost) return eraser_.vault_.blame(schema_, *log.lost, {Errc::corrupt});
    std::vector<const EncodedSplit*> untouched;
    for (const EncodedSplit& batch : log.batches) {
      GRIDFOLD_ASSIGN(const std::uint64_t gone, rewrite(batch, false));
      if (gone == 0) untouched.push_back(&batch);
      deleted_ += gone;
    }
    change_.empties_log = untouched.size() < log.batches.size();
    if (!change_.empties_log) return {};
    for (const EncodedSplit* batch : untouched) GRIDFOLD_TRY(stage(*batch, false));
    return {};
  }

  // Gives the number of rows that go. If there are any, it stages the others.
  Result<std::uint64_t> rewrite(const EncodedSplit& split, bool sealed) {
    GRIDFOLD_ASSIGN(const Rows rows, rows_of(split, schema_));
    work_ += rows.size();
    const std::vector<std::uint32_t> kept = sieve_.survivors(rows);
    if (!kept.empty() && kept.size() < rows.size()) GRIDFOLD_TRY(stage_rows(rows, kept, sealed));
    return rows.size() - kept.size();
  }

  // Fewer rows can take more bytes, where the gaps spoil a pattern.
  Result<> stage_rows(const Rows& rows, std::span<const std::uint32_t> kept, bool sealed) {
    const EncodedSplit split = encode_split(rows_at(rows, kept, schema_.values), schema_);
    if (split.bytes <= kMaxSplitBytes || kept.size() == 1) return stage(split, sealed);
    GRIDFOLD_TRY(stage_rows(rows, kept.first(kept.size() / 2), sealed));
    return stage_rows(rows, kept.subspan(kept.size() / 2), sealed);
  }

  Result<> stage(const EncodedSplit& split, bool sealed) {
    eraser_.spared_.insert(split.name);
    return stage_for(change_, file_, split, sealed);
  }

  Eraser& eraser_;
  StoreFile& file_;
  const TableEntry& table_;
  const TableSchema& schema_;
  const Sieve& sieve_;
  Swap change_;
  std::uint64_t deleted_ = 0;
  std::uint64_t work_ = 0;
};

Result<bool> Eraser::step() {
  std::unique_lock lock = vault_.lock_for_writing();
  const std::optional<TableEntry> table = vault_.table(deletion_.table);
  if (!table) return true;
  found_table_ = true;
  if (deletion_.drops) {
    lock.unlock();
    GRIDFOLD_ASSIGN(rows_, store_.drop(deletion_.table));
    return true;
  }
  const Sieve sieve({&deletion_, 1}, table->table.schema, vault_.node_name());
  if (sieve.is_idle()) return true;
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());
  Result<bool> done = Step(*this, file, *table, sieve).run();
  vault_.sweep(file);
  return done;
}

}  // namespace gridfold
