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

Result<> OverlapFinder::find_series(std::string_view series) {
  using Limits = std::numeric_limits<std::int64_t>;
  return find({std::string(series), std::string(series), Limits::min(), Limits::max()},
              [series](std::string_view stored, std::int64_t, std::int64_t) { return stored == series; });
}

Result<> OverlapFinder::find(const Extent& extent, const RunTest& touches) {
  GRIDFOLD_ASSIGN(const std::vector<SplitEntry> candidates, file_.splits_within(table_.id, extent));
  for (const SplitEntry& split : candidates) {
    if (touched_.contains(split.id)) continue;
    GRIDFOLD_ASSIGN(const Runs* runs, runs_of(split.id));
    for (std::size_t i = 0; i < runs->times.size(); ++i) {
      const auto [first, last] = runs->times[i];
      if (last < extent.first_time || first > extent.last_time || !touches(runs->series[i], first, last)) continue;
      touched_[split.id] = split;
      break;
    }
  }
  return {};
}

Result<const OverlapFinder::Runs*> OverlapFinder::runs_of(SplitId split) {
  if (const auto cached = cache_.find(split); cached != cache_.end()) return &cached->second;
  GRIDFOLD_ASSIGN(const Rows rows, file_.read_rows(split, table_.table.schema, {}));
  Runs runs;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    end = rows.run_end(begin);
    runs.series.push_back(rows.series(begin));
    runs.times.emplace_back(rows.time(begin), rows.time(end - 1));
  }
  cached_bytes_ += sizeof runs + runs.series.bytes.capacity() + runs.times.capacity() * 20;
  return &((cached_bytes_ <= kCacheBytes ? cache_[split] : uncached_) = std::move(runs));
}

}  // namespace gridfold
