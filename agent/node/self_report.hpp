// What a node says of itself in the cluster record.
#pragma once

#include <span>

#include "agent/node/config.hpp"
#include "coordinator/election/record.hpp"
#include "coordinator/fleet/fleet_view.hpp"

namespace gridfold {

// `recorded`, brought up to date. Counts of rows stay as they are until they are wrong by a factor of two, because
// every node stores each change.
[[nodiscard]] Member describe_self(Member recorded, const Config& config, std::span<const Holding> holdings);

// `member` with what it has said of itself in `about`, or why that cannot be recorded. The caller has set
// the incarnation, which the signature in `about` must cover.
[[nodiscard]] Result<Member> with_report(Member member, const Member& about);

}  // namespace gridfold
