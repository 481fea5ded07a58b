// The coordinator's short answer to those who host standing jobs: the time, who is up, and which tables have changed.
#pragma once

#include "agent/node/monitor.hpp"

namespace gridfold::standing {

// A packed wire::Roll, for a packed wire::RollCall.
[[nodiscard]] Bytes answer_roll_call(ByteView call, NodeId asker, const Record& record, const Monitor& monitor);

}  // namespace gridfold::standing
