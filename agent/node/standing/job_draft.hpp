// Makes a standing job of what an operator asked for, by trying it on one period.
#pragma once

#include "agent/api/standing_call.hpp"
#include "agent/node/standing/node_means.hpp"

namespace gridfold::standing {

struct Draft {
  Job job;                          // Not yet signed.
  std::vector<TableSchema> tables;  // That it will write.
  wire::MandateT mandate;           // With plans only `for_members`, and still without the job.
};

// It writes and publishes nothing.
[[nodiscard]] Result<Draft> draft_job(const NodeMeans& node, const StandingCall& call, bool for_members,
                                      std::int64_t now);

}  // namespace gridfold::standing
