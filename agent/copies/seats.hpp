// A replacement has a new id, and inherits the copies of the node that it replaces. So copying knows each member by
// its seat: the id of the first node in that line.
#pragma once

#include <map>
#include <string>

#include "coordinator/election/record.hpp"

namespace gridfold::copies {

class Seats {
 public:
  explicit Seats(const Record& record);

  // Zero for a node that is no member, and for a seat that is empty.
  [[nodiscard]] NodeId seat_of(NodeId member) const {
    return member_in(line_of(member)) == member ? line_of(member) : NodeId{};
  }
  [[nodiscard]] NodeId member_in(NodeId seat) const { return find(members_, seat); }
  [[nodiscard]] NodeId line_of(NodeId node) const { return find(lines_, node); }  // The seat that it has, or had.

  [[nodiscard]] std::string name_of(NodeId seat) const;  // Also of an empty one, whose name another node may have now.
  [[nodiscard]] NodeId member_named(std::string_view name) const;

 private:
  static NodeId find(const std::map<NodeId, NodeId>& ids, NodeId id) {
    return ids.contains(id) ? ids.at(id) : NodeId{};
  }

  std::map<NodeId, NodeId> lines_;
  std::map<NodeId, NodeId> members_;
  std::map<NodeId, std::string> names_;
};

}  // namespace gridfold::copies
