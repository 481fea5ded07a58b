#include "tools/lab/scenario.hpp"

#include <algorithm>

namespace gridfold::lab {

BytesPerSecond rate_of(std::optional<double> mb_s) { return mb_s ? BytesPerSecond{*mb_s * kMegabyte} : kUnlimited; }

std::string default_name(std::size_t place) { return 'n' + std::to_string(place + 1); }

Scenario Scenario::unshaped(std::size_t node_count) {
  Scenario scenario;
  for (std::size_t place = 0; place < node_count; ++place) scenario.nodes.push_back({.name = default_name(place)});
  return scenario;
}

std::vector<std::string> Scenario::names() const {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), &ScenarioNode::name);
  return names;
}

std::optional<std::size_t> Scenario::find(std::string_view name) const {
  const auto found = std::ranges::find(nodes, name, &ScenarioNode::name);
  if (found == nodes.end()) return std::nullopt;
  return static_cast<std::size_t>(found - nodes.begin());
}

const ScenarioLink* Scenario::link_between(std::size_t one, std::size_t other) const {
  const auto found = std::ranges::find_if(
      links, [&](const ScenarioLink& link) { return std::minmax(link.first, link.second) == std::minmax(one, other); });
  return found == links.end() ? nullptr : &*found;
}

LinkEstimate Scenario::path(std::size_t from, std::size_t to) const {
  const ScenarioLink* const listed = link_between(from, to);
  const ScenarioLink link = listed == nullptr ? ScenarioLink{} : *listed;
  return {from_seconds(link.rtt_ms.value_or(nodes[from].rtt_ms + nodes[to].rtt_ms) / 1000),
          std::min({rate_of(nodes[from].up_mb_s), rate_of(nodes[to].down_mb_s), rate_of(link.mb_s)})};
}

}  // namespace gridfold::lab
