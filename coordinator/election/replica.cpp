#include "coordinator/election/replica.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::election {
namespace {

constexpr std::size_t kMaxRecentChanges = 1024;  // A few hundred kB. A peer further behind gets the whole record.

template <class Map>
void overwrite(Map& entries, const Map& newer) {
  for (const auto& [key, value] : newer) entries.insert_or_assign(key, value);
}

}  // namespace

void Replica::apply(Change change) {
  const RecordStamp base = std::exchange(record_.stamp, change.put.stamp);
  for (const RecordKey& guest : change.forgotten_invitations) record_.invitations.erase(guest);
  overwrite(record_.members, change.put.members);
  overwrite(record_.invitations, change.put.invitations);
  overwrite(record_.tables, change.put.tables);
  record_.voters.insert(change.put.voters.begin(), change.put.voters.end());

  if (!record_.voters.contains(self_)) return;  // Others are seldom asked, and their memory should stay small.
  recent_.push_back({base, std::move(change)});
  if (recent_.size() > kMaxRecentChanges) recent_.pop_front();
}

Update Replica::update_from(RecordStamp held) const {
  auto step = std::ranges::find(recent_, held, &Step::base);
  if (step == recent_.end()) return {.changes = {Change{.put = record_}}};
  Update update{.base = held};
  for (; step != recent_.end(); ++step) update.changes.push_back(step->change);
  return update;
}

bool Replica::adopt(const Update& update) {
  if (update.changes.empty() || update.changes.back().put.stamp <= record_.stamp) return false;
  if (update.base) {
    if (*update.base != record_.stamp) return false;
    for (const Change& change : update.changes) apply(change);
    return true;
  }
  const Record& whole = update.changes.back().put;
  if (whole.cluster != record_.cluster || !whole.members.contains(self_) || whole.voters.empty()) return false;
  record_ = whole;
  recent_.clear();
  return true;
}

}  // namespace gridfold::election
