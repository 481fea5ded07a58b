// Tells systemd that the agent is ready and alive, by the datagrams of sd_notify(3). libsystemd and its compressors
// would stay in every agent's resident memory.
#pragma once

#include <string_view>

#include "agent/net/event_loop.hpp"

namespace gridfold {

// `state` is such as "READY=1". Never blocks, and does nothing unless a service manager started this process.
void notify_service_manager(std::string_view state);

// Feeds the service manager's watchdog from `loop`, so that an agent whose loop hangs is restarted.
class Watchdog {
 public:
  explicit Watchdog(EventLoop& loop);

 private:
  void feed();

  const Duration gap_;  // Zero where nobody watches.
  Alarm alarm_;
};

}  // namespace gridfold
