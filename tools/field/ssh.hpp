// Runs scripts on other hosts with the system's ssh, under the user's own configuration and host key checks.
#pragma once

#include <string>
#include <string_view>

#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold::field {

struct Ssh {
  std::string config_file;                      // In place of the user's own, where given.
  Duration timeout = std::chrono::seconds(30);  // The longest silence of a host.

  // Gives the script's standard output. The script and then `input` travel on standard input, so no command line shows
  // them. Errc::missing_node where ssh itself fails. It never asks for a password, and may run on several threads.
  [[nodiscard]] Result<std::string> run_as_root(const std::string& host, std::string_view script,
                                                std::string_view input = {}) const;
};

}  // namespace gridfold::field
