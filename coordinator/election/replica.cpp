#include "coordinator/election/replica.hpp"

#include <algorithm>
#include <utility>

#include "coordinator/election/voters.hpp"

namespace gridfold::election {
namespace {

constexpr std::size_t kMaxRecentChanges = 1024;  // A few hundred kB. A peer further behind gets the whole record.
constexpr std::size_t kMaxRecentDefinitionBytes = 4096;  // Of the changes with a larger one, only the last is kept.

}  // namespace

void Replica::apply(Change change) {
  const RecordStamp base = record_.stamp;
  apply_change(record_, change);
  // Others are seldom asked, and their memory should stay small. A former voter's steps would be left with a gap.
  if (!record_.voters.contains(self_)) return recent_.clear();
  const auto is_large = [](const auto& table) { return table.second.size() > kMaxRecentDefinitionBytes; };
  if (std::ranges::any_of(change.put.tables, is_large)) recent_.clear();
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

bool Replica::adopt(const Update& update, const Vet& vet) {
  if (update.changes.empty() || update.changes.back().put.stamp <= record_.stamp) return false;
  if (update.base && *update.base != record_.stamp) return false;
  Record next = update.base ? record_ : update.changes.back().put;
  if (update.base) {
    for (const Change& change : update.changes) apply_change(next, change);
  }
  if (next.cluster != record_.cluster || !next.members.contains(self_) || next.voters.empty()) return false;
  if (next.voters.size() > kMaxVoters + 1 || (vet && !vet(next))) return false;
  if (update.base) {
    for (const Change& change : update.changes) apply(change);
  } else {
    record_ = std::move(next);
    recent_.clear();
  }
  return true;
}

}  // namespace gridfold::election
