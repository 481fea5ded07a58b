#include "tools/lab/scenario.hpp"

#include <algorithm>

namespace gridfold::lab {
namespace {

std::pair<std::size_t, std::size_t> ends_of(const ScenarioLink& link) { return std::minmax(link.first, link.second); }

}  // namespace

BytesPerSecond rate_of(std::optional<double> mb_s) { return mb_s ? BytesPerSecond{*mb_s * kMegabyte} : kUnlimited; }

std::string default_name(std::size_t place) { return 'n' + std::to_string(place + 1); }

Scenario Scenario::unshaped(std::size_t node_count) {
  Scenario scenario;
  for (std::size_t place = 0; place < node_count; ++place) scenario.nodes.push_back({.name = default_name(place)});
  return scenario;
}

void Scenario::add(const ScenarioLink& link) {
  links.insert(std::ranges::upper_bound(links, ends_of(link), {}, ends_of), link);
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
  const auto ends = ends_of({one, other});
  const auto found = std::ranges::lower_bound(links, ends, {}, ends_of);
  return found != links.end() && ends_of(*found) == ends ? &*found : nullptr;
}

LinkEstimate Scenario::path(std::size_t from, std::size_t to) const {
  double rtt_ms = nodes[from].rtt_ms + nodes[to].rtt_ms;
  if (!core_rtt_ms.empty()) rtt_ms += core_rtt_ms[from * nodes.size() + to];
  BytesPerSecond rate = std::min(rate_of(nodes[from].up_mb_s), rate_of(nodes[to].down_mb_s));
  if (const ScenarioLink* link = link_between(from, to)) {
    rtt_ms = link->rtt_ms.value_or(rtt_ms);
    rate = std::min(rate, rate_of(link->mb_s));
  }
  return {from_seconds(rtt_ms / 1000), rate};
}

}  // namespace gridfold::lab
