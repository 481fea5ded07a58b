// The parts of reading a scenario's file. Faults go to the reader, which tells the first.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "agent/node/toml_reader.hpp"
#include "tools/lab/scenario_file.hpp"

namespace gridfold::lab {

struct ScenarioSource {
  TomlReader top;
  std::filesystem::path folder;  // Of the file, where the paths in it start.
  Reading reading;

  // True where `table` has `key` and the reading is for the simulator. The lab refuses the key.
  [[nodiscard]] bool simulates(const TomlReader& table, std::string_view key) const;
};

// From [[node]] and [[link_class]]. Gives each node's own table too.
[[nodiscard]] std::vector<TomlReader> read_nodes(const ScenarioSource& source, Scenario& scenario);

// From [latency] or [topology], and each node's `place`.
void read_core(const ScenarioSource& source, const std::vector<TomlReader>& node_tables, Scenario& scenario);

// From [[job]], [background] and [queues], once the nodes are known.
void read_workload(const ScenarioSource& source, Scenario& scenario);

}  // namespace gridfold::lab
