#include "tools/lab/scenario_text.hpp"

#include "agent/node/toml_reader.hpp"

namespace gridfold::lab {
namespace {

std::string line(std::string_view key, std::optional<double> value) {
  return value ? fmt::format("{} = {}\n", key, *value) : "";
}

std::string command_line(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "" : ", ") + toml_quoted(word);
  return words.empty() ? "" : fmt::format("command = [{}]\n", list);
}

std::string to_toml(const ScenarioNode& node) {
  return fmt::format("[[node]]\nname = {}\n", toml_quoted(node.name)) +
         (node.site.empty() ? "" : fmt::format("site = {}\n", toml_quoted(node.site))) +
         (node.dial_out_only ? "dial_out_only = true\n" : "") + line("up_mb_s", node.up_mb_s) +
         line("down_mb_s", node.down_mb_s) + line("rtt_ms", node.rtt_ms) + line("threads", node.threads) +
         line("cpu_share", node.cpu_share) + line("speed_mb_s", node.work.speed_mb_s) + line("tasks", node.work.tasks) +
         line("task_mb", node.work.task_mb) + command_line(node.command);
}

}  // namespace

std::string to_toml(const Scenario& scenario) {
  std::string text;
  for (const ScenarioNode& node : scenario.nodes) text += '\n' + to_toml(node);
  for (const ScenarioLink& link : scenario.links) {
    text += fmt::format("\n[[link]]\nbetween = [{}, {}]\n{}{}", toml_quoted(scenario.nodes[link.first].name),
                        toml_quoted(scenario.nodes[link.second].name), line("rtt_ms", link.rtt_ms),
                        line("mb_s", link.mb_s));
  }
  return text;
}

}  // namespace gridfold::lab
