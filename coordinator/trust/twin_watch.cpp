#include "coordinator/trust/twin_watch.hpp"

namespace gridfold {
namespace {

constexpr Duration kLastWords = std::chrono::seconds(2);  // Of a stopped agent, which its next run may overtake.

}  // namespace

bool TwinWatch::observe(NodeId node, std::uint32_t run, Instant now) {
  Runs& runs = runs_.try_emplace(node, Runs{run, run, now}).first->second;
  if (run == runs.current) return false;
  const bool is_back = run == runs.previous;
  if (is_back && now < runs.changed + kLastWords) return false;
  runs = {run, runs.current, now};
  return is_back;
}

}  // namespace gridfold
