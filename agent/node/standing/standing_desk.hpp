// Answers an operator who adds, lists or removes standing jobs.
#pragma once

#include "agent/api/standing_call.hpp"
#include "agent/node/standing/node_means.hpp"

namespace gridfold::standing {

// As Service::standing_jobs.
[[nodiscard]] Result<StandingList> serve_standing_call(const NodeMeans& node, const StandingCall& call);

}  // namespace gridfold::standing
