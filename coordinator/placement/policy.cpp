#include "coordinator/placement/policy.hpp"

#include <array>

#include "schema/text.hpp"

namespace gridfold {
namespace {

// The first is the default.
constexpr std::array kPolicies{&kMinMinPolicy, &kFlowPolicy, &kLocalPolicy, &kHadoopPolicy, &kNearestBacklogPolicy};

}  // namespace

Result<const Policy*> find_policy(std::string_view name) {
  for (const Policy* policy : kPolicies) {
    if (name.empty() || policy->name == name) return policy;
  }
  return fail(Errc::usage, "there is no policy {}; {}", name, suggest(name, policy_names(), "policies"));
}

std::vector<std::string> policy_names() {
  std::vector<std::string> names;
  names.reserve(kPolicies.size());
  for (const Policy* policy : kPolicies) names.emplace_back(policy->name);
  return names;
}

}  // namespace gridfold
