#include "agent/node/queue_config.hpp"

#include <algorithm>

#include "agent/node/addresses.hpp"
#include "schema/text.hpp"

namespace gridfold {

QueueSettings read_queue_settings(const TomlReader& table) {
  QueueSettings settings;
  const std::vector<std::string> names = queue_policy_names();
  settings.policy = table.text("policy").value_or(settings.policy);
  if (std::ranges::count(names, settings.policy) == 0) {
    table.refuse("policy", fmt::format("is {}; {}", settings.policy, suggest(settings.policy, names, "policies")));
  }
  const TomlReader shares = table.table("shares");
  std::uint32_t total = 0;
  for (const std::string& queue : shares.keys()) {
    if (const auto problem = name_problem(queue)) shares.refuse(queue, *problem);
    total += settings.shares[queue] = static_cast<std::uint32_t>(shares.integer(queue, 1, kAllShares).value_or(1));
  }
  if (total > kAllShares) table.refuse("shares", fmt::format("add up to {}%; they may have {}%", total, kAllShares));
  return settings;
}

std::string queue_settings_toml(const QueueSettings& settings) {
  if (settings == QueueSettings()) return "";
  std::string text = fmt::format("\n[queues]\npolicy = {}\n", toml_quoted(settings.policy));
  for (const auto& [queue, share] : settings.shares) text += fmt::format("shares.{} = {}\n", toml_quoted(queue), share);
  return text;
}

}  // namespace gridfold
