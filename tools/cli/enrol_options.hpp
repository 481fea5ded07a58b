// What `init` and `join` share: the new node's settings, and enrolling its folder with them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "agent/node/config.hpp"
#include "tools/cli/command.hpp"

namespace gridfold::cli {

// Each is empty unless typed; the folder's gridfold.toml, or else the default, then stands.
struct EnrolOptions {
  std::string data;
  std::string name;
  std::string listen;
  std::string advertise;
  std::string site;
  std::string profile;
  bool dial_out_only = false;
  std::uint32_t monthly_mb = 0;
};

[[nodiscard]] Option profile_option(std::string& typed);

// The command's own `arguments`, then the options above.
[[nodiscard]] std::vector<Option> with_enrol_options(std::vector<Option> arguments, EnrolOptions& options);

// Runs `step` under the folder's lock, then tells the user that the node has `done` so, and what comes next.
using EnrolStep = std::function<Result<Config>(const std::filesystem::path& folder, Config config)>;
[[nodiscard]] Result<> enrol(const EnrolOptions& options, std::string_view done, const EnrolStep& step);

}  // namespace gridfold::cli
