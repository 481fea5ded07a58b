#include "coordinator/queueing/queue_policy.hpp"

#include <algorithm>
#include <cassert>

namespace gridfold {

std::vector<std::string> queue_policy_names() {
  std::vector<std::string> names;
  names.reserve(kQueueKinds.size());
  for (const QueueKind* kind : kQueueKinds) names.emplace_back(kind->name);
  return names;
}

std::unique_ptr<QueuePolicy> make_queue_policy(const QueueSettings& settings) {
  const auto* kind = std::ranges::find(kQueueKinds, settings.policy, &QueueKind::name);
  assert(kind != kQueueKinds.end());
  return (*kind)->make(settings);
}

}  // namespace gridfold
