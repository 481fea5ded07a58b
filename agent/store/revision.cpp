#include "agent/store/revision.hpp"

#include <algorithm>

#include "agent/store/overlap.hpp"
#include "agent/store/packer.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxTailSplits = 16;  // Each costs every query a read; the next write merges them.

// `table` with its value columns in the order of the rows: first those of `written`, then the rest.
TableSchema in_row_order(TableSchema table, const TableSchema& written) {
  std::erase_if(table.values, [&](const Field& field) { return std::ranges::count(written.values, field) > 0; });
  table.values.insert(table.values.begin(), written.values.begin(), written.values.end());
  return table;
}

}  // namespace

Revision::Revision(Vault& vault, StoreFile& file, TableEntry table, const TableSchema& written)
    : vault_(vault), file_(file), entry_(std::move(table)), row_schema_(in_row_order(entry_.table.schema, written)) {}

Result<> Revision::choose_inputs(const Sorter& sorter, std::uint64_t new_rows, const WriteOptions& options) {
  GRIDFOLD_ASSIGN(TailLog log, file_.logged(entry_));
  OverlapFinder finder(vault_, file_, entry_, log);
  GRIDFOLD_TRY(sorter.for_each_piece([&](const Rows& keys) {
    const auto [first, last] = std::ranges::minmax(keys.columns[Rows::kTime].integers);
    times_ =
        times_ ? std::pair(std::min(times_->first, first), std::max(times_->second, last)) : std::pair(first, last);
    return finder.find_rows(keys);
  }));
  if (options.dropped_series) {
    times_.reset();
    GRIDFOLD_TRY(finder.find_series(*options.dropped_series));
  }
  if (const auto& times = options.dropped_times) {
    times_.reset();
    GRIDFOLD_TRY(finder.find_times(times->first, times->second));
  }

  // A write that fills splits by itself leaves the tail alone: old rows would only widen its splits' extents.
  const std::size_t split_rows = split_capacity(row_schema_).rows;
  const bool is_small = new_rows < split_rows;
  const bool takes_log = finder.touches_log() || log.lost || (is_small && is_full(entry_.log, split_rows));
  inputs_ = std::move(finder).touched();
  may_log_ = is_small && inputs_.empty();
  if (takes_log) take(std::move(log));
  return take_tail_if_due(is_small ? new_rows + (takes_log ? entry_.log.rows : 0) : 0);
}

void Revision::take(const SplitEntry& split) {
  inputs_[split.id] = split;
  may_log_ = false;
}

void Revision::take(TailLog log) {
  may_log_ = false;
  logged_ = std::move(log.batches);
  change_.lost = std::move(log.lost);
  change_.empties_log = true;
}

// A damaged split stays behind, so that it does not stop collection.
Result<> Revision::take_tail_if_due(std::uint64_t other_rows) {
  GRIDFOLD_ASSIGN(std::vector<SplitEntry> tail, file_.tail(entry_.id));
  std::erase_if(tail, [this](const SplitEntry& split) { return vault_.is_damaged(row_schema_.name, split.id); });
  std::uint64_t rows = other_rows;
  for (const SplitEntry& split : tail) rows += split.rows;
  if (tail.size() < kMaxTailSplits && (other_rows == 0 || rows < split_capacity(row_schema_).rows)) return {};
  for (const SplitEntry& split : tail) {
    const Result<EncodedSplit> whole = file_.read_whole(split);
    if (whole) {
      take(split);
    } else {
      std::ignore = vault_.blame(row_schema_, split, whole.error());
    }
  }
  return {};
}

Result<Rows> Revision::read_input(const SplitEntry& split) {
  Result<Rows> rows =
      file_.read_whole(split).and_then([this](const EncodedSplit& whole) { return rows_of(whole, row_schema_); });
  if (!rows) return vault_.blame(row_schema_, split, rows.error());
  return rows;
}

bool Revision::can_pass(const Revision& paused) const {
  if (row_schema_.name != paused.row_schema_.name) return true;
  const bool apart =
      times_ && paused.times_ && (times_->first > paused.times_->second || times_->second < paused.times_->first);
  return apart && !paused.change_.empties_log &&
         std::ranges::none_of(inputs_, [&paused](const auto& input) { return paused.inputs_.contains(input.first); });
}

Result<WriteCounts> Revision::merge(Sorter& sorter, const WriteOptions& options, const std::function<void()>& pause) {
  only_deletes_ = options.dropped_before.has_value();
  for (const auto& [id, split] : inputs_) {
    GRIDFOLD_ASSIGN(const Rows rows, read_input(split));
    GRIDFOLD_TRY(sorter.add(rows));
    input_names_[split.name] = id;
    pause();
  }
  for (const EncodedSplit& batch : logged_) {
    GRIDFOLD_ASSIGN(const Rows rows, rows_of(batch, row_schema_));
    GRIDFOLD_TRY(sorter.add(rows));
  }
  Packer packer(row_schema_, options, [this](const Rows& readings) { return add_split(readings); });
  GRIDFOLD_TRY(
      sorter.merge(row_schema_.values, options.merge_bytes, [&](const Rows& rows, std::size_t begin, std::size_t end) {
        pause();
        return packer.add(rows, begin, end);
      }));
  GRIDFOLD_ASSIGN(const WriteCounts counts, packer.finish());
  change_.deletes = counts.dropped > 0;
  return counts;
}

Result<> Revision::publish() {
  GRIDFOLD_TRY(check_room());
  for (const auto& [id, split] : inputs_) change_.retired.push_back(split);
  return vault_.swap(file_, entry_, std::move(change_));
}

Result<> Revision::add_split(const Rows& readings) {
  EncodedSplit split = encode_split(readings, row_schema_);
  if (split.bytes > kMaxSplitBytes) return add_halves(readings);
  if (const auto unchanged = input_names_.find(split.name); unchanged != input_names_.end()) {
    inputs_.erase(unchanged->second);
    return {};
  }
  GRIDFOLD_TRY(stage_last());
  const Capacity full = split_capacity(row_schema_);
  if (readings.is_full({full.rows / 2, full.text_bytes / 2}) || split.bytes > kMaxSplitBytes / 4) {
    change_.last_place = Swap::Place::sealed;
  } else {
    change_.last_place = may_log_ && has_room(entry_.log, split) ? Swap::Place::log : Swap::Place::tail;
  }
  change_.last = std::move(split);
  return {};
}

Result<> Revision::add_halves(const Rows& readings) {
  if (readings.size() == 1) return fail(Errc::limit, "one reading would take more than {} bytes", kMaxSplitBytes);
  const std::size_t middle = readings.size() / 2;
  for (const auto& [begin, end] : {std::pair(std::size_t{0}, middle), std::pair(middle, readings.size())}) {
    Rows half(row_schema_.values);
    half.append(readings, begin, end);
    GRIDFOLD_TRY(add_split(half));
  }
  return {};
}

// A deletion is how room is made, so it may use the last of it.
Result<> Revision::check_room() const {
  if (only_deletes_) return {};
  const std::uint64_t next = change_.last ? change_.last->bytes : 0;
  std::uint64_t coming = next;
  std::uint64_t going = change_.empties_log ? entry_.log.bytes : 0;
  for (const SplitEntry& split : change_.added) coming += split.bytes;
  for (const auto& [id, split] : inputs_) going += split.bytes;
  return vault_.room().check(vault_.tables(), coming - std::min(coming, going), next);
}

Result<> Revision::stage_last() {
  if (!change_.last) return {};
  GRIDFOLD_TRY(check_room());
  return file_.commit(StoreFile::Durability::lazy, [this]() -> Result<> {
    GRIDFOLD_ASSIGN(change_.added.emplace_back(),
                    file_.stage(*change_.last, change_.last_place == Swap::Place::sealed));
    return {};
  });
}

}  // namespace gridfold
