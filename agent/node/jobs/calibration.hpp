// A node's speed on a fixed piece of work, which ranks it among its peers before it has run any task.
#pragma once

#include "agent/node/jobs/task_pool.hpp"
#include "schema/units.hpp"

namespace gridfold {

// With every thread of such a pool busy. Takes a millisecond or so of the calling thread.
[[nodiscard]] BytesPerSecond calibrate(const TaskPoolOptions& pool);

// How fast the machine could pack, encrypt and send input, or take it in, if it did nothing else.
[[nodiscard]] BytesPerSecond transfer_speed(BytesPerSecond calibrated, const TaskPoolOptions& pool);

}  // namespace gridfold
