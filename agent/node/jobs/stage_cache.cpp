#include "agent/node/jobs/stage_cache.hpp"

#include <algorithm>

namespace gridfold {
namespace {

constexpr std::uint32_t kFewestCachedRows = 2048;  // Fewer are scanned as quickly as a partial is decoded.
constexpr std::int32_t kFirstCacheTries = 3;       // So a plan with large partials soon stops paying to make them.

// A partial is worth its room only where it is far smaller than its rows. What it takes in memory tells the worst
// cases before they are encoded.
constexpr std::uint64_t most_cached_bytes(std::uint64_t rows) { return 4096 + rows / 4; }
constexpr std::uint64_t kMostMemoryPerEncodedByte = 32;

Result<> merge_pieces(std::span<const Bytes> pieces, ChargedFold& output) {
  for (const Bytes& piece : pieces) GRIDFOLD_TRY(output.merge(piece));
  return {};
}

}  // namespace

StageCache::StageCache(PartialCache& cache, const PartialCache::PlanKey& key, std::shared_ptr<const Stage> stage,
                       std::span<const SplitSize> splits)
    : cache_(cache),
      key_(key),
      stage_(std::move(stage)),
      splits_(splits),
      found_(cache.find(key, splits)),
      tries_left_(kFirstCacheTries +
                  static_cast<std::int32_t>(std::ssize(found_) - std::ranges::count(found_, nullptr))) {}

Result<> StageCache::add_found(std::size_t index, ChargedFold& output) const {
  return merge_pieces(found_[index]->pieces, output);
}

Result<> StageCache::map_and_keep(std::size_t index, const Split& split, ChargedFold& output) {
  if (split.rows < kFewestCachedRows || tries_left_ <= 0) return output.map(split);
  ChargedFold alone(stage_, cache_.budget());
  alone.watch(output.checkpoint());
  GRIDFOLD_TRY(alone.map(split));
  if (alone.bytes() > kMostMemoryPerEncodedByte * most_cached_bytes(split.rows)) {
    --tries_left_;
    return output.absorb(std::move(alone));
  }
  std::vector<Bytes> pieces;
  GRIDFOLD_TRY(alone.drain(append_to(pieces)));
  GRIDFOLD_TRY(merge_pieces(pieces, output));
  std::uint64_t bytes = 0;
  for (const Bytes& piece : pieces) bytes += piece.size();
  if (bytes > most_cached_bytes(split.rows)) {
    --tries_left_;
  } else if (cache_.keep(key_, splits_[index].name, std::move(pieces))) {
    ++tries_left_;
  } else {
    tries_left_ = 0;
  }
  return {};
}

}  // namespace gridfold
