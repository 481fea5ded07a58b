#include "coordinator/queueing/queue_policy.hpp"

#include <algorithm>
#include <array>
#include <cassert>

namespace gridfold {
namespace {

struct NamedQueuePolicy {
  std::string_view name;
  std::unique_ptr<QueuePolicy> (*make)(const QueueSettings&);
};

constexpr std::array<NamedQueuePolicy, 4> kQueuePolicies{{{"fifo", make_fifo_queue},
                                                          {"fair", make_fair_queue},
                                                          {"capacity", make_capacity_queue},
                                                          {"bayes", make_bayes_queue}}};

}  // namespace

std::vector<std::string> queue_policy_names() {
  std::vector<std::string> names;
  names.reserve(kQueuePolicies.size());
  for (const NamedQueuePolicy& policy : kQueuePolicies) names.emplace_back(policy.name);
  return names;
}

std::unique_ptr<QueuePolicy> make_queue_policy(const QueueSettings& settings) {
  const auto* policy = std::ranges::find(kQueuePolicies, settings.policy, &NamedQueuePolicy::name);
  assert(policy != kQueuePolicies.end());
  return policy->make(settings);
}

}  // namespace gridfold
