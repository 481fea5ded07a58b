// gridfold lab: a fleet of real agents on this machine, behind shaped links.
#include <memory>

#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/lab/lab.hpp"
#include "tools/lab/layout.hpp"
#include "tools/lab/scenario_file.hpp"
#include "tools/lab/supervisor.hpp"

namespace gridfold::cli {
namespace {

constexpr std::uint32_t kNotGiven = UINT32_MAX;

struct LabOptions {
  std::string folder;
  std::string node;
  std::uint32_t nodes = kNotGiven;
  std::string scenario;
};

Result<std::optional<lab::Scenario>> choose_scenario(const LabOptions& options) {
  if (options.nodes == kNotGiven) {
    if (options.scenario.empty()) return std::nullopt;
    return lab::read_scenario(options.scenario);
  }
  if (!options.scenario.empty()) return fail(Errc::usage, "give --nodes or --scenario, not both");
  if (options.nodes == 0 || options.nodes > lab::kMaxLabNodes) {
    return fail(Errc::usage, "--nodes must be from 1 to {}", lab::kMaxLabNodes);
  }
  return lab::Scenario::unshaped(options.nodes);
}

Result<> up(const LabOptions& options) {
  GRIDFOLD_ASSIGN(auto scenario, choose_scenario(options));
  catch_interruptions();
  Activity activity("starting the agents");
  GRIDFOLD_ASSIGN(lab::RunningLab running,
                  lab::up({.folder = options.folder, .scenario = std::move(scenario), .interrupted = is_interrupted}));
  GRIDFOLD_ASSIGN(const lab::Layout layout, lab::Layout::load(options.folder));
  running.detach();
  activity.end();
  tell(fmt::format("the lab is up with {}\n  see it:  gridfold status --data {}\n  stop it: gridfold lab down {}",
                   counted(layout.scenario.nodes.size(), "node"),
                   (std::filesystem::path(options.folder) / layout.scenario.nodes[0].name).string(), options.folder));
  return {};
}

}  // namespace

Command lab_command() {
  const auto options = std::make_shared<LabOptions>();
  const Option folder{"DIR", "", "The lab's folder", &options->folder, true};
  const auto on_node = [&](const std::string& name, std::string summary, decltype(&lab::kill) act) {
    return Command{.name = name,
                   .summary = std::move(summary),
                   .examples = {fmt::format("gridfold lab {} /tmp/lab n2", name)},
                   .options = {folder, {"NODE", "", "The node's name", &options->node, true}},
                   .run = [options, act] { return act(options->folder, options->node); }};
  };
  return {
      .name = "lab",
      .summary = "Run a fleet of real agents on this machine, behind shaped links",
      .examples = {"gridfold lab up /tmp/lab --nodes 4", "gridfold lab down /tmp/lab"},
      .subcommands = {
          {.name = "up",
           .summary = "Make a lab and start it, or bring back one that is down",
           .examples = {"gridfold lab up /tmp/lab --nodes 4", "gridfold lab up /tmp/lab --scenario fleet.toml"},
           .options = {folder,
                       {"--nodes", "N", "So many equal nodes, on unshaped links", &options->nodes},
                       {"--scenario", "FILE", "The nodes and links that a TOML file describes", &options->scenario}},
           .run = [options] { return up(*options); }},
          {.name = "down",
           .summary = "Stop all of a lab's processes, and keep its data",
           .examples = {"gridfold lab down /tmp/lab"},
           .options = {folder},
           .run = [options] { return lab::down(options->folder); }},
          on_node("kill", "End a node's agent at once, as kill -9 does", lab::kill),
          on_node("start", "Start a node's agent again", lab::start),
          on_node("cut", "Silently stop all traffic to and from a node", lab::cut),
          on_node("heal", "Let a node's traffic flow again", lab::heal),
          {.name = "supervise",
           .summary = "The background process that `up` starts; not for direct use",
           .options = {folder},
           .run = [options] { return lab::supervise(options->folder); },
           .hidden = true},
      }};
}

}  // namespace gridfold::cli
