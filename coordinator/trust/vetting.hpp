// Checks a record against the signatures in it, so that whoever passes it on cannot change who belongs.
#pragma once

#include <map>
#include <set>

#include "coordinator/trust/order.hpp"

namespace gridfold {

// For each node that is out, the highest id that its invitations still stand for.
using Cutoffs = std::map<NodeId, NodeId>;

[[nodiscard]] Cutoffs recorded_cutoffs(const Record& record);

// The nodes that were invited beyond a cutoff, and those that they invited in turn.
[[nodiscard]] std::set<NodeId> void_admissions(const Record& record, Cutoffs cutoffs);

// Whether `offered` may follow `held`, which has been vetted or has only a cluster id and a recovery key. Every node
// needs a chain of invitations from the recovery key, and every removal an order. A join that was never committed may
// vanish, so only the nodes up to `proven` must stay, and across a signed recovery none.
[[nodiscard]] Result<> vet_record(const Record& held, const Record& offered, NodeId proven);

}  // namespace gridfold
