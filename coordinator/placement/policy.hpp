// Placement policies: each reads a view of one stage and says which queued tasks should change node.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/placement/stage_view.hpp"
#include "schema/result.hpp"

namespace gridfold {

// `from` and `to` index StageView::nodes.
struct Move {
  std::size_t from = 0;
  std::size_t to = 0;
  std::uint32_t count = 1;
  bool operator==(const Move&) const = default;
};

struct Policy {
  std::string_view name;

  // The moves to start now; the policy is asked again whenever the view changes. It keeps no state and reads no clock,
  // so the same view gives the same moves. The view is its own to book moves in.
  std::vector<Move> (*plan)(StageView view);
};

// The default policy for an empty name. Errc::usage, listing the policies, for an unknown one.
[[nodiscard]] Result<const Policy*> find_policy(std::string_view name);
[[nodiscard]] std::vector<std::string> policy_names();

// The policies, one a file.
extern const Policy kFlowPolicy;
extern const Policy kLocalPolicy;
extern const Policy kHadoopPolicy;
extern const Policy kNearestBacklogPolicy;
extern const Policy kMinMinPolicy;

}  // namespace gridfold
