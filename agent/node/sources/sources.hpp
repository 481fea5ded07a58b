// Runs a node's sources, each on a thread of its own, and starts one again when it fails.
#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "agent/node/sources/source_context.hpp"

namespace gridfold {

class Sources {
 public:
  Sources(SourceHost host, const SourceList& list);
  ~Sources() { stop(); }
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;

  void start();
  void stop();  // Returns once the collector has all that they read.

  [[nodiscard]] std::vector<SourceState> states() const;

  // For heartbeats, which carry all of it whenever it changes: up to a minute old, but for faults and first readings.
  [[nodiscard]] const std::vector<SourceState>& recent_states(Instant now);

 private:
  const SourceHost host_;
  std::stop_source stop_;
  std::vector<std::shared_ptr<SourceContext>> sources_;
  std::vector<std::jthread> threads_;
  std::vector<SourceState> recent_;
  Instant renewal_{};
};

}  // namespace gridfold
