// Reads a list of nodes to be set up: one a line, or CSV with a header, as people and spreadsheets save it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::field {

struct ListedNode {
  std::string name;
  std::string host;  // As ssh takes it. It has no space, and does not start with '-'.
  std::string role;  // Empty unless the list states it.
  bool dial_out_only = false;
  std::string settings;  // Its gridfold.toml.
  std::vector<std::string>
      options;  // Of `init` and `join`: what the list says, for a folder that has settings already.
  std::vector<std::string> cautions;  // About its settings.
};

struct NodeList {
  std::vector<ListedNode> nodes;   // At least one. Names and hosts are unique.
  std::vector<std::string> notes;  // What was passed over, and each caution once.
};

struct ListDefaults {
  std::string profile;
  bool dial_out_only = false;
};

// An error names the file and the line.
[[nodiscard]] Result<NodeList> read_node_list(const std::filesystem::path& file, const ListDefaults& defaults = {});

}  // namespace gridfold::field
