// An origin fetching from a keeper: a foreign copy to merge in, or splits that are damaged here.
#include <algorithm>

#include "agent/copies/origin.hpp"
#include "schema/limits.hpp"

namespace gridfold::copies {
namespace {

// The neighbours in `names` that together have the name `whole`; mostly just one. Empty where there are none.
std::span<const SplitName> parts_of(const SplitName& whole, std::span<const SplitName> names) {
  std::map<SplitName, std::size_t> starts;  // By the mix of all the names before.
  SplitName so_far{};
  for (std::size_t end = 0; end < names.size(); ++end) {
    starts[so_far] = end;
    mix_into(so_far, names[end]);
    SplitName before = so_far;
    mix_into(before, whole);
    if (starts.contains(before)) return names.first(end + 1).subspan(starts.at(before));
  }
  return {};
}

}  // namespace

// What is merged first keeps its values. So the newest copy goes first, and those that may be newer are waited for.
std::optional<NodeId> Origin::next_to_merge(const Table& table, Instant now) {
  std::optional<NodeId> newest;
  for (const auto& [peer, tie] : table.ties) {
    const bool may_be_foreign = tie.foreign || tie.awaited || (tie.reminded && tie.kept == 0);
    if (tie.unsure_since && may_be_foreign && tie.is_fit(now)) return std::nullopt;
    if (!tie.unsure_since && tie.foreign && (!newest || tie.as_of > table.ties.at(*newest).as_of)) newest = peer;
  }
  return newest;
}

// Repairs come first: a merge must read the splits that it touches.
void Origin::start_fetching(const std::string& name, Table& table, Instant now) {
  if (!around_.may_send) return;
  const auto recall = [&](Purpose purpose, NodeId peer) {
    output_.send(peer, name, begin(purpose, name, peer, now).exchange, wire::CopyRecallT{});
  };
  const bool is_sound = shelf_.damaged(name).empty();
  for (auto& [peer, tie] : table.ties) {
    if (is_sound) {
      tie.repair = {};
      tie.unrepaired = false;
    } else if (!tie.unsure_since && (tie.kept != 0 || tie.foreign) && tie.repair.is_due(now)) {
      tie.repair.tried(now);
      return recall(Purpose::repair, peer);
    }
  }
  const std::optional<NodeId> peer = next_to_merge(table, now);
  if (peer && around_.informed && table.ties.at(*peer).transfer.is_due(now)) recall(Purpose::restore, *peer);
}

Result<> Origin::take_listing(const wire::CopyListingT& listing) {
  const std::string& name = transfer_->table;
  std::vector<SplitName> splits = split_names(listing.splits);
  const std::optional<Seal> seal = around_.notary->open(listing.seal, settings_.self, name);
  const bool is_genuine = seal && seal->contents == contents_of(listing.schema, {splits.begin(), splits.end()});
  if (!is_genuine) {
    output_.events.push_back(fmt::format("took nothing from the copy of table {} on {}: this node never signed it",
                                         name, name_of(transfer_->peer)));
    tables_.at(name).ties.at(transfer_->peer).damaged = true;  // So that it is replaced, whatever its digest.
  }
  if (!is_genuine || is_dropped_after(seal->last_deletion, around_.notary->deletions(name))) {
    splits.clear();
  } else {
    transfer_->seal = *seal;
  }
  transfer_->digest = listing.digest;
  transfer_->edition.schema = listing.schema;
  GRIDFOLD_TRY(transfer_->purpose == Purpose::repair ? plan_repairs(splits) : plan_merges(splits));
  return fetch_next();
}

Result<> Origin::plan_repairs(std::span<const SplitName> listed) {
  for (const SplitName& damaged : shelf_.damaged(transfer_->table)) {
    const std::span<const SplitName> parts = parts_of(damaged, listed);
    transfer_->awaited.insert(transfer_->awaited.end(), parts.begin(), parts.end());
    if (parts.empty()) {
      tables_.at(transfer_->table).ties.at(transfer_->peer).unrepaired = true;
    } else {
      transfer_->repairs.push_back({damaged, parts.size()});
    }
  }
  return {};
}

Result<> Origin::plan_merges(std::span<const SplitName> listed) {
  GRIDFOLD_TRY(save(transfer_->table, transfer_->heard));
  GRIDFOLD_ASSIGN(const Edition own, shelf_.pin(transfer_->table));
  SplitNames here = tables_.at(transfer_->table).ties.at(transfer_->peer).merged;
  here.insert(own.splits.begin(), own.splits.end());
  for (const SplitName& name : listed) {
    if (here.insert(name).second) transfer_->awaited.push_back(name);
  }
  return {};
}

Result<> Origin::take_returned(const Bytes& parcel) {
  GRIDFOLD_TRY(transfer_->purpose == Purpose::repair ? mend(parcel) : merge(parcel));
  transfer_->awaited.pop_front();
  return fetch_next();
}

Result<> Origin::mend(const Bytes& parcel) {
  Repair& repair = transfer_->repairs.front();
  repair.parcels.push_back(parcel);
  repair.bytes += parcel.size();
  if (repair.bytes > kMaxMessageBytes) return fail(Errc::corrupt, "more arrived than one damaged split can hold");
  if (repair.parcels.size() < repair.parts) return {};
  if (std::ranges::any_of(repair.parcels, &Bytes::empty)) {
    tables_.at(transfer_->table).ties.at(transfer_->peer).unrepaired = true;
  } else {
    GRIDFOLD_TRY(shelf_.repair(transfer_->table, repair.name, repair.parcels));
    output_.events.push_back(fmt::format("repaired a damaged split of table {} from the copy on {}", transfer_->table,
                                         name_of(transfer_->peer)));
  }
  transfer_->repairs.pop_front();
  return {};
}

Result<> Origin::merge(const Bytes& parcel) {
  const std::string& name = transfer_->table;
  if (parcel.empty()) {
    output_.events.push_back(
        fmt::format("a split of table {} is damaged on {}, and was not restored", name, name_of(transfer_->peer)));
    return {};
  }
  Table& table = tables_.at(name);
  const SplitName& split = transfer_->awaited.front();
  // A store that has never offered the table has only readings that are newer than any copy.
  const MergeTerms terms{.prevails = table.has_offered && transfer_->seal.as_of > table.as_of,
                         .deleted = deletions_after(transfer_->seal.last_deletion, around_.notary->deletions(name))};
  GRIDFOLD_TRY(shelf_.merge(name, transfer_->edition.schema, split, parcel, terms));
  Tie& tie = table.ties.at(transfer_->peer);
  tie.merged.insert(split);
  tie.transfer = {};
  return {};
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
  table.as_of = std::max(table.as_of, done.seal.as_of);
  table.hear_of_deletion(done.seal.last_deletion, around_.notary->cluster());
  if (done.seal.origin != NodeId{}) {
    output_.events.push_back(fmt::format("restored table {} from the copy on {}", done.table, name_of(done.peer)));
  }
  return save(done.table, done.heard);
}

}  // namespace gridfold::copies
