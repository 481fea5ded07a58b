#include "coordinator/placement/policy.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>

#include "schema/text.hpp"

namespace gridfold {
namespace {

// Not a number where `text` is none, which fails every test of range.
double to_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : std::numeric_limits<double>::quiet_NaN();
}

Result<> set_option(ChosenPolicy& chosen, std::string_view key, std::string_view value) {
  std::vector<std::string> known{"speculate"};
  if (chosen.policy == &kNearestBacklogPolicy) known.insert(known.begin(), {"m", "t"});
  if (std::ranges::count(known, key) == 0) {
    return fail(Errc::usage, "policy {} has no option {}; {}", chosen.policy->name, key,
                suggest(key, known, "options"));
  }
  const auto require = [&](bool holds, std::string_view what) -> Result<> {
    if (holds) return {};
    return fail(Errc::usage, "in policy {}, {} must be {}", chosen.text, key, what);
  };
  PolicyOptions& options = chosen.options;
  if (key == "m") {
    options.longest_share = to_number(value);
    return require(options.longest_share > 0 && options.longest_share <= 1, "above 0 and at most 1, such as 0.3");
  }
  if (key == "t") {
    options.near_seconds = to_number(value);
    return require(*options.near_seconds >= 0, "a number of seconds, such as 0.5, or inf");
  }
  options.speculate = value == "on";
  if (chosen.policy->speculation == Speculation::never) return require(value == "off", "off: it never moves a task");
  return require(value == "on" || value == "off", "on or off");
}

// Each option in `rest` follows a colon or a comma.
Result<> set_options(ChosenPolicy& chosen, std::string_view rest) {
  std::set<std::string_view> given;
  while (!rest.empty()) {
    rest.remove_prefix(1);
    const std::string_view option = rest.substr(0, rest.find(','));
    rest.remove_prefix(option.size());
    const std::string_view key = option.substr(0, option.find('='));
    if (key.empty() || key == option) {
      return fail(Errc::usage, "in policy {}, write OPTION=VALUE, as in hadoop:speculate=off", chosen.text);
    }
    if (!given.insert(key).second) return fail(Errc::usage, "in policy {}, {} is given twice", chosen.text, key);
    GRIDFOLD_TRY(set_option(chosen, key, option.substr(key.size() + 1)));
  }
  return {};
}

}  // namespace

Result<ChosenPolicy> find_policy(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const std::string_view options = text.substr(name.size());
  for (const Policy* policy : kPolicies) {
    if (!name.empty() && policy->name != name) continue;
    ChosenPolicy chosen{policy,
                        {.speculate = policy->speculation == Speculation::on_by_default},
                        fmt::format("{}{}", policy->name, options)};
    GRIDFOLD_TRY(set_options(chosen, options));
    return chosen;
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
