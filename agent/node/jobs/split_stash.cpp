#include "agent/node/jobs/split_stash.hpp"

#include "agent/columns/spill_codec.hpp"

namespace gridfold {

// Every round reads all of them, so none is worth more memory than another, and the first to come keep it.
Result<std::size_t> SplitStash::put(Split split) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t bytes = charge_.bytes();
  for (const Bytes& blob : split.columns) bytes += blob.capacity();
  Entry entry{std::move(split)};
  if (charge_.budget().should_spill(bytes)) {
    entry.offset = spool_->size();
    for (Bytes& blob : entry.split.columns) GRIDFOLD_TRY(spill_bytes(std::exchange(blob, {}), *spool_));
  } else {
    charge_.set(bytes);
  }
  entries_.push_back(std::move(entry));
  return entries_.size() - 1;
}

Result<Split> SplitStash::get(std::size_t place) const {
  const std::scoped_lock lock(mutex_);
  Entry entry = entries_.at(place);
  if (!entry.offset) return std::move(entry.split);
  for (Bytes& blob : entry.split.columns) {
    GRIDFOLD_ASSIGN(blob, read_spilled_bytes(*spool_, *entry.offset));
  }
  return std::move(entry.split);
}

}  // namespace gridfold
