#include "coordinator/election/record.hpp"

#include <algorithm>

namespace gridfold {
namespace {

template <class Map>
void overwrite(Map& entries, const Map& newer) {
  for (const auto& [key, value] : newer) entries.insert_or_assign(key, value);
}

template <class Field, class Value>
NodeId first_with(const std::map<NodeId, Member>& members, Field Member::* field, const Value& value) {
  const auto found = std::ranges::find_if(members, [&](const auto& entry) { return entry.second.*field == value; });
  return found == members.end() ? NodeId{} : found->first;
}

}  // namespace

const Member* Record::find(NodeId id) const {
  for (const auto* nodes : {&members, &former}) {
    if (const auto found = nodes->find(id); found != nodes->end()) return &found->second;
  }
  return nullptr;
}

NodeId Record::last_id() const {
  const auto last = [](const auto& nodes) { return nodes.empty() ? NodeId{} : nodes.rbegin()->first; };
  return std::max(last(members), last(former));
}

NodeId Record::id_of(const RecordKey& key) const { return first_with(members, &Member::key, key); }
NodeId Record::id_of(std::string_view name) const { return first_with(members, &Member::name, name); }

std::string Record::name_of(NodeId id) const {
  const Member* member = find(id);
  return member != nullptr ? member->name : "an unknown node";
}

void apply_change(Record& record, const Change& change) {
  const Record& put = change.put;
  record.stamp = put.stamp;
  for (const RecordKey& guest : change.forgotten_invitations) record.invitations.erase(guest);
  for (const std::string& table : change.forgotten_tables) record.tables.erase(table);
  for (const std::uint64_t number : change.forgotten_deletions) record.deletions.erase(number);
  overwrite(record.deletions, put.deletions);
  overwrite(record.members, put.members);
  overwrite(record.invitations, put.invitations);
  overwrite(record.tables, put.tables);
  overwrite(record.former, put.former);
  overwrite(record.extras, put.extras);
  if (!put.voters.empty()) record.voters = put.voters;
  if (!put.recovery.empty()) record.recovery = put.recovery;
  if (change.pins) record.pinned = put.pinned;
  for (const auto& [id, member] : put.former) {
    record.members.erase(id);
    record.pinned.erase(id);
  }
}

}  // namespace gridfold
