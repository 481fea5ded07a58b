#include "tools/lab/scenario_file.hpp"

#include <tuple>

#include "agent/node/addresses.hpp"
#include "agent/node/toml_reader.hpp"
#include "schema/text.hpp"

namespace gridfold::lab {
namespace {

constexpr double kMinMbS = 0.001;  // 8 kbit/s, at which a handshake still ends in time.
constexpr double kMaxMbS = 10'000;
constexpr double kMaxRttMs = 2'000;  // Beyond any satellite link.

constexpr std::int64_t kMaxTasks = 1'000'000;

ScenarioNode read_node(const TomlReader& table, const Scenario& so_far) {
  ScenarioNode node{.name = table.text("name").value_or(default_name(so_far.nodes.size())),
                    .up_mb_s = table.number("up_mb_s", kMinMbS, kMaxMbS),
                    .down_mb_s = table.number("down_mb_s", kMinMbS, kMaxMbS),
                    .rtt_ms = table.number("rtt_ms", 0, kMaxRttMs).value_or(0),
                    .cpu_share = table.number("cpu_share", kMinCpuShare, kMaxThreads),
                    .threads = static_cast<std::uint32_t>(table.integer("threads", 0, kMaxThreads).value_or(1)),
                    .site = table.text("site").value_or("")};
  if (const auto problem = name_problem(node.name)) table.refuse("name", *problem);
  if (node.name.starts_with('.')) table.refuse("name", "must not start with '.', since it names a folder");
  if (const auto problem = name_problem(node.site); problem && !node.site.empty()) table.refuse("site", *problem);
  if (so_far.find(node.name)) table.refuse("name", fmt::format("is {} for an earlier node too", node.name));
  if (table.flag("dial_out_only").value_or(false)) {
    table.refuse("dial_out_only", "= true is not supported yet; leave it out");
  }
  // Real agents have their own speed and data.
  std::ignore = table.number("speed_mb_s", kMinMbS, kMaxMbS);
  std::ignore = table.integer("tasks", 0, kMaxTasks);
  return node;
}

ScenarioLink read_link(const TomlReader& table, const Scenario& so_far) {
  ScenarioLink link{.rtt_ms = table.number("rtt_ms", 0, kMaxRttMs), .mb_s = table.number("mb_s", kMinMbS, kMaxMbS)};
  const std::vector<std::string> names = table.texts("between");
  if (names.size() != 2 || names[0] == names[1]) {
    table.refuse("between", R"(must name two different nodes, such as ["n1", "n2"])");
    return link;
  }
  const auto place_of = [&](const std::string& name) {
    const auto place = so_far.find(name);
    if (!place)
      table.refuse("between", fmt::format("has no node {}; {}", name, suggest(name, so_far.names(), "nodes")));
    return place.value_or(0);
  };
  link.first = place_of(names[0]);
  link.second = place_of(names[1]);
  if (so_far.link_between(link.first, link.second) != nullptr) {
    table.refuse("between", "names the same two nodes as an earlier link; one entry sets both directions");
  }
  return link;
}

std::string line(std::string_view key, std::optional<double> value) {
  return value ? fmt::format("{} = {}\n", key, *value) : "";
}

}  // namespace

Result<Scenario> read_scenario(const std::filesystem::path& file) {
  GRIDFOLD_ASSIGN(const TomlReader top, TomlReader::open(file));
  std::ignore = top.number("task_mb", kMinMbS, kMaxMbS);
  Scenario scenario;
  for (const TomlReader& table : top.tables("node")) scenario.nodes.push_back(read_node(table, scenario));
  if (scenario.nodes.empty()) top.refuse("node", "is missing; start each node with the line [[node]]");
  for (const TomlReader& table : top.tables("link")) scenario.links.push_back(read_link(table, scenario));
  GRIDFOLD_TRY(top.finish());
  return scenario;
}

std::string to_toml(const Scenario& scenario) {
  std::string text;
  for (const ScenarioNode& node : scenario.nodes) {
    text += fmt::format("[[node]]\nname = {}\nsite = {}\nthreads = {}\n{}{}{}{}\n", toml_quoted(node.name),
                        toml_quoted(node.site), node.threads, line("cpu_share", node.cpu_share),
                        line("rtt_ms", node.rtt_ms), line("up_mb_s", node.up_mb_s), line("down_mb_s", node.down_mb_s));
  }
  for (const ScenarioLink& link : scenario.links) {
    text += fmt::format("[[link]]\nbetween = [{}, {}]\n{}{}\n", toml_quoted(scenario.nodes[link.first].name),
                        toml_quoted(scenario.nodes[link.second].name), line("rtt_ms", link.rtt_ms),
                        line("mb_s", link.mb_s));
  }
  return text;
}

}  // namespace gridfold::lab
