// The coordinator's rulings on requests that read or change the cluster record. A repeated request changes nothing.
#pragma once

#include <optional>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/trust/trust.hpp"
#include "schema/fleet_generated.h"
#include "schema/result.hpp"

namespace gridfold {

struct Hearing {
  const Trust& trust;
  const FleetView& fleet;
  NodeId from{};
  WallTime now{};
};

struct Ruling {
  std::optional<Change> change;
  std::optional<NodeId> once_no_voter;  // The request is to be heard again when this member has lost its vote.
};

[[nodiscard]] Result<Ruling> rule_on(const wire::RequestT& request, const Hearing& hearing);

// The answer to a request that was granted, from the record with its change made.
[[nodiscard]] wire::ReplyT reply_to(const wire::RequestT& request, NodeId from, const Record& record);

// Removes the members that are revoked, or else those whose invitation a recorded removal has made void, if any.
[[nodiscard]] std::optional<Change> evictions(const Trust& trust);

}  // namespace gridfold
