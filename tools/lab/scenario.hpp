// A made-up fleet: its nodes, their access links, and the pairs whose link differs from what those imply.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/units.hpp"

namespace gridfold::lab {

// Fields are named after the file's keys. An absent rate is unlimited.
struct ScenarioNode {
  std::string name;
  std::optional<double> up_mb_s;
  std::optional<double> down_mb_s;
  double rtt_ms = 0;  // To the network's core.

  // As in Config.
  std::optional<double> cpu_share;
  std::uint32_t threads = 1;
  std::string site;

  bool operator==(const ScenarioNode&) const = default;
};

struct ScenarioLink {
  std::size_t first = 0;  // Places in Scenario::nodes.
  std::size_t second = 0;
  std::optional<double> rtt_ms;  // In place of the sum of the two nodes'.
  std::optional<double> mb_s;    // Each way, within the nodes' own limits.

  bool operator==(const ScenarioLink&) const = default;
};

inline constexpr BytesPerSecond kUnlimited{1e11};

[[nodiscard]] BytesPerSecond rate_of(std::optional<double> mb_s);
[[nodiscard]] std::string default_name(std::size_t place);  // n1, n2, ...

struct Scenario {
  std::vector<ScenarioNode> nodes;
  std::vector<ScenarioLink> links;

  [[nodiscard]] static Scenario unshaped(std::size_t node_count);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] const ScenarioLink* link_between(std::size_t one, std::size_t other) const;  // Or null.

  // What a transfer meets with the network to itself.
  [[nodiscard]] LinkEstimate path(std::size_t from, std::size_t to) const;

  bool operator==(const Scenario&) const = default;
};

}  // namespace gridfold::lab
