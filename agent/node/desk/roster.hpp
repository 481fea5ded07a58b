// Whom the desk turns to. Any member can pose as coordinator, so all but `up` is from this node's own record.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "coordinator/election/record.hpp"
#include "schema/result.hpp"

namespace gridfold {

struct RosterNode {
  std::string name;
  MemberRole role = MemberRole::operator_node;
  bool voter = true;
  bool metered = false;
  bool cloned = false;
  bool up = true;  // And not at its cap on traffic.
};

struct Roster {
  RosterNode self;
  std::vector<RosterNode> nodes;  // With `self`.

  [[nodiscard]] static Roster alone(const std::string& name) { return {{name}, {{name}}}; }
  [[nodiscard]] static Roster of(const Record& record, NodeId self, const std::set<NodeId>& up);

  // Of a detached job. It is never a member where an operator votes.
  [[nodiscard]] Result<RosterNode> choose_owner() const;

  // The other nodes that must hear that a job of `owner` is cancelled, so that it holds whatever a member does.
  [[nodiscard]] std::vector<std::string> witnesses_against(const std::string& owner) const;

  // Of those that an inquiry is about, who is asked and who is named as missing without it. A member asks only itself.
  struct Call {
    std::vector<std::string> asked;
    std::vector<std::string> spared;
  };
  [[nodiscard]] Call call(bool (*is_wanted)(const RosterNode&), bool with_metered) const;
};

}  // namespace gridfold
