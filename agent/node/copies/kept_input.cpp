#include "agent/node/copies/kept_input.hpp"

#include "schema/limits.hpp"

namespace gridfold {

Result<std::vector<wire::InputSplitT>> KeptInput::name(std::span<const SplitSize> splits) {
  std::vector<wire::InputSplitT> named;
  for (const SplitSize& split : splits) named.push_back({.name = {split.name.begin(), split.name.end()}});
  return named;
}

Result<> KeptInput::pin() {
  const std::scoped_lock lock(pinning_);
  if (snapshot_) return {};
  GRIDFOLD_ASSIGN(snapshot_, copies_.pin(holder_, scan_));
  std::size_t place = 0;
  for (const SplitSize& split : snapshot_->splits()) places_[{split.name.begin(), split.name.end()}] = place++;
  return {};
}

Result<std::vector<Split>> KeptInput::read(std::span<const wire::InputSplitT> named) {
  GRIDFOLD_TRY(pin());
  std::vector<Split> splits;
  std::size_t bytes = 0;
  for (const wire::InputSplitT& split : named) {
    const auto place = places_.find(split.name);
    if (place == places_.end()) return fail(Errc::conflict, "the copy of table {} lacks a split", scan_.table);
    bytes += snapshot_->splits()[place->second].bytes + split.name.size();
    if (bytes > kMaxMessageBytes) return fail(Errc::limit, "a task is larger than one that could have been sent");
    GRIDFOLD_ASSIGN(splits.emplace_back(), snapshot_->read(place->second));
  }
  return splits;
}

}  // namespace gridfold
