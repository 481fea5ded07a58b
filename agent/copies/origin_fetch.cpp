// An origin fetching from a keeper: a foreign copy to merge in, or splits that are damaged here.
#include "agent/copies/origin.hpp"

namespace gridfold::copies {

// Repairs come first: a merge must read the splits that it touches.
void Origin::start_fetching(const std::string& name, Table& table, Instant now) {
  if (!around_.may_send) return;
  const SplitNames damaged = shelf_.damaged(name);
  for (auto& [peer, tie] : table.ties) {
    if (damaged.empty()) {
      tie.repair = {};
      tie.unrepaired = false;
    }
    if (tie.unsure_since) continue;
    if (!damaged.empty() && (tie.kept != 0 || tie.foreign) && tie.repair.is_due(now)) {
      tie.repair.tried(now);
      begin(Purpose::repair, name, peer, now).awaited = {damaged.begin(), damaged.end()};
      return settle(name, fetch_next(), now);
    }
    if (tie.foreign && tie.transfer.is_due(now)) {
      return output_.send(peer, name, begin(Purpose::restore, name, peer, now).exchange, wire::CopyRecallT{});
    }
  }
}

Result<> Origin::take_listing(const wire::CopyListingT& listing) {
  GRIDFOLD_TRY(save(transfer_->table, transfer_->heard));
  GRIDFOLD_ASSIGN(const Edition own, shelf_.pin(transfer_->table));
  SplitNames here = tables_.at(transfer_->table).ties.at(transfer_->peer).merged;
  here.insert(own.splits.begin(), own.splits.end());
  transfer_->edition.schema = listing.schema;
  transfer_->digest = listing.digest;
  transfer_->as_of = std::min(listing.as_of, INT64_MAX / 2);
  for (const SplitName& name : split_names(listing.splits)) {
    if (!here.contains(name)) transfer_->awaited.push_back(name);
  }
  return fetch_next();
}

Result<> Origin::take_returned(ByteView parcel) {
  const std::string& name = transfer_->table;
  Table& table = tables_.at(name);
  Tie& tie = table.ties.at(transfer_->peer);
  const SplitName split = transfer_->awaited.front();
  const std::string keeper = name_of(transfer_->peer);
  if (transfer_->purpose == Purpose::repair && !parcel.empty()) {
    GRIDFOLD_TRY(shelf_.repair(name, split, parcel));
    output_.events.push_back(fmt::format("repaired a damaged split of table {} from the copy on {}", name, keeper));
  } else if (transfer_->purpose == Purpose::repair) {
    tie.unrepaired = true;
  } else if (parcel.empty()) {
    output_.events.push_back(fmt::format("a split of table {} is damaged on {}, and was not restored", name, keeper));
  } else {
    // A store with no history has only readings that are newer than any copy.
    const bool prevails = table.as_of != 0 && transfer_->as_of > table.as_of;
    GRIDFOLD_TRY(shelf_.merge(name, transfer_->edition.schema, split, parcel, prevails));
    tie.merged.insert(split);
    tie.transfer = {};
  }
  transfer_->awaited.pop_front();
  return fetch_next();
}

Result<> Origin::fetch_next() {
  if (!transfer_->awaited.empty()) {
    if (!around_.may_send)
      return fail(Errc::limit, "the month's traffic for copies is spent; raise monthly_mb, or wait");
    const SplitName& split = transfer_->awaited.front();
    output_.send(transfer_->peer, transfer_->table, transfer_->exchange,
                 wire::CopyRecallT{.name = {split.begin(), split.end()}});
    return {};
  }
  const Transfer done = *std::exchange(transfer_, std::nullopt);
  Table& table = tables_.at(done.table);
  Tie& tie = table.ties.at(done.peer);
  tie.transfer = {};
  table.problem.clear();
  if (done.purpose == Purpose::repair) return {};
  tie.kept = done.digest;
  tie.foreign = false;
  tie.merged.clear();
  table.as_of = std::max(table.as_of, done.as_of);
  output_.events.push_back(fmt::format("restored table {} from the copy on {}", done.table, name_of(done.peer)));
  return save(done.table, done.heard);
}

}  // namespace gridfold::copies
