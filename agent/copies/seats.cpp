#include "agent/copies/seats.hpp"

namespace gridfold::copies {

Seats::Seats(const Record& record) {
  for (NodeId id{1}; const Member* node = record.find(id); id = NodeId{raw(id) + 1}) {
    const NodeId seat = lines_.contains(node->replaces) ? lines_.at(node->replaces) : id;
    lines_[id] = seat;
    names_[seat] = node->name;
    if (record.members.contains(id)) members_[seat] = id;
  }
}

std::string Seats::name_of(NodeId seat) const { return names_.contains(seat) ? names_.at(seat) : "an unknown node"; }

NodeId Seats::member_named(std::string_view name) const {
  for (const auto& [seat, member] : members_) {
    if (names_.at(seat) == name) return member;
  }
  return {};
}

}  // namespace gridfold::copies
