#include "agent/node/jobs/warm_input.hpp"

#include <xxhash.h>

#include <algorithm>
#include <tuple>

#include "agent/kinds/kind.hpp"

namespace gridfold {
namespace {

// Bounds the search for overlaps at 6 MB. So many spans are short ones, of which a preparation gains little by knowing.
constexpr std::size_t kMaxComparedSpans = 250'000;

Result<bool> has_disjoint_splits(const Snapshot& snapshot) {
  std::vector<std::tuple<std::uint64_t, std::int64_t, std::int64_t>> spans;
  Snapshot::Seen seen;
  GRIDFOLD_TRY(snapshot.for_each_unseen_span(seen, [&](const SeriesSpan& span) {
    const std::uint64_t series = XXH3_64bits(span.series.data(), span.series.size());
    if (spans.size() < kMaxComparedSpans) spans.emplace_back(series, span.first_time, span.last_time);
    return Result<>();
  }));
  std::ranges::sort(spans);
  const auto overlap = [](const auto& earlier, const auto& later) {
    return std::get<0>(earlier) == std::get<0>(later) && std::get<2>(earlier) >= std::get<1>(later);
  };
  return spans.size() < kMaxComparedSpans && std::ranges::adjacent_find(spans, overlap) == spans.end();
}

}  // namespace

Result<> WarmInput::prepare_some() {
  const std::scoped_lock lock(mutex_);
  if (outcome_ && !ready_) outcome_ = preparation_ ? step() : begin();
  return outcome_;
}

Result<> WarmInput::begin() {
  GRIDFOLD_ASSIGN(const JobKind* kind, find_kind(brief_.kind));
  if (kind->prepare == nullptr) return fail(Errc::corrupt, "a {} job has no rounds", brief_.kind);
  GRIDFOLD_ASSIGN(source_, pin_source_(brief_));
  version_ = source_.snapshot->version();
  stays_ = source_.mobility.stays;
  for (const SplitSize& split : source_.snapshot->splits())
    digest_ += XXH3_64bits(split.name.data(), split.name.size());

  if (source_.stage->scan().table.empty() && !at_owner_) {
    preparation_ = std::make_unique<Preparation>();
    return {};
  }
  GRIDFOLD_ASSIGN(const bool disjoint, has_disjoint_splits(*source_.snapshot));
  GRIDFOLD_ASSIGN(preparation_, kind->prepare(*source_.stage, disjoint, budget_));
  return {};
}

Result<> WarmInput::step() {
  const SplitSink keep = [this](Split split) {
    SplitSize& size = sizes_.emplace_back(SplitSize{.rows = split.rows});
    for (const Bytes& blob : split.columns) size.bytes += static_cast<std::uint32_t>(blob.size());
    return stash_.put(std::move(split)).map([](std::size_t /*place*/) {});
  };
  if (next_split_ < source_.snapshot->splits().size()) {
    GRIDFOLD_ASSIGN(Split split, source_.snapshot->read(next_split_++));
    return preparation_->add(std::move(split), keep);
  }
  GRIDFOLD_ASSIGN(const bool finished, preparation_->finish_some(keep));
  if (!finished) return {};
  preparation_.reset();
  source_ = {};
  ready_ = true;
  return {};
}

Result<PinnedStage> WarmInput::pin(const wire::BriefT& brief, std::shared_ptr<const Stage> loaded) const {
  if (brief.kind != brief_.kind || brief.table_schema != brief_.table_schema) {
    return fail(Errc::corrupt, "a round does not belong to its job");
  }
  PinnedStage pinned{.stage = std::move(loaded), .snapshot = {shared_from_this(), static_cast<const Snapshot*>(this)}};
  if (!pinned.stage) {
    GRIDFOLD_ASSIGN(const JobKind* kind, find_kind(brief.kind));
    GRIDFOLD_ASSIGN(pinned.stage, kind->load(brief.plan));
  }
  pinned.mobility.stays = stays_;
  cut_into_tasks(pinned);
  return pinned;
}

Result<> WarmInput::keep_borrowed(const MovedTask& task, std::span<const Split> splits) {
  std::vector<std::size_t> places;
  for (const Split& split : splits) {
    GRIDFOLD_ASSIGN(places.emplace_back(), stash_.put(split));
  }
  const std::scoped_lock lock(mutex_);
  borrowed_[task] = std::move(places);
  return {};
}

Result<std::vector<Split>> WarmInput::read_borrowed(const MovedTask& task) const {
  const std::scoped_lock lock(mutex_);
  const auto places = borrowed_.find(task);
  if (places == borrowed_.end()) return fail(Errc::conflict, "the input of an earlier round is no longer here");
  std::vector<Split> splits;
  for (const std::size_t place : places->second) {
    GRIDFOLD_ASSIGN(splits.emplace_back(), stash_.get(place));
  }
  return splits;
}

}  // namespace gridfold
