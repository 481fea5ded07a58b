#include "agent/store/overlap.hpp"

#include <limits>

namespace gridfold {
namespace {

constexpr std::size_t kCacheBytes = 4U << 20;  // Beyond it, a split's runs are read again each time.

// The first row that is not before (series, time).
std::size_t lower_bound(const Rows& sorted, std::string_view series, std::int64_t time) {
  std::size_t low = 0;
  for (std::size_t high = sorted.size(); low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (std::pair(sorted.series(middle), sorted.time(middle)) < std::pair(series, time)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

Result<> OverlapFinder::find_rows(const Rows& sorted) {
  return find(extent_of(sorted), [&sorted](std::string_view series, std::int64_t first, std::int64_t last) {
    const std::size_t row = lower_bound(sorted, series, first);
    return row < sorted.size() && sorted.series(row) == series && sorted.time(row) <= last;
  });
}

Result<> OverlapFinder::find_times(std::int64_t first, std::int64_t last) {
  return find(any_series(first, last), [](std::string_view, std::int64_t, std::int64_t) { return true; });
}

Result<> OverlapFinder::find_series(std::string_view series) {
  using Limits = std::numeric_limits<std::int64_t>;
  return find({std::string(series), std::string(series), Limits::min(), Limits::max()},
              [series](std::string_view stored, std::int64_t, std::int64_t) { return stored == series; });
}

Result<> OverlapFinder::find(const Extent& extent, const RunTest& touches) {
  const auto meets = [&extent](std::int64_t first, std::int64_t last) {
    return last >= extent.first_time && first <= extent.last_time;
  };
  const auto touches_any = [&](const Runs& runs) {
    for (std::size_t i = 0; i < runs.series.size(); ++i) {
      const auto [first, last] = std::pair(runs.first_times[i], runs.last_times[i]);
      if (meets(first, last) && touches(runs.series.text(i), first, last)) return true;
    }
    return false;
  };
  GRIDFOLD_ASSIGN(const std::vector<SplitEntry> candidates, file_.splits_within(table_.id, extent));
  for (const SplitEntry& split : candidates) {
    if (touched_.contains(split.id)) continue;
    GRIDFOLD_ASSIGN(const Runs* runs, runs_of(split));
    if (touches_any(*runs)) touched_[split.id] = split;
  }
  for (const EncodedSplit& batch : log_.batches) {
    if (touches_log_ || !meets(batch.extent.first_time, batch.extent.last_time)) continue;
    GRIDFOLD_ASSIGN(const Runs runs, decode_runs(batch.blobs.back()));
    touches_log_ = touches_any(runs);
  }
  return {};
}

Result<const Runs*> OverlapFinder::runs_of(const SplitEntry& split) {
  if (const auto cached = cache_.find(split.id); cached != cache_.end()) return &cached->second;
  Result<Runs> runs = file_.read_runs(split.id);
  if (!runs) return vault_.blame(table_.table.schema, split, runs.error());
  cached_bytes_ += sizeof *runs + runs->series.dictionary.bytes.capacity() + runs->series.size() * 24;
  return &((cached_bytes_ <= kCacheBytes ? cache_[split.id] : uncached_) = std::move(*runs));
}

}  // namespace gridfold
