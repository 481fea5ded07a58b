// The options that job kinds declare, on the command line.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "tools/cli/command.hpp"

namespace gridfold::cli {

// Those of all kinds are declared, since the kind may come after them. The job's owner refuses those of others.
class KindOptions {
 public:
  [[nodiscard]] std::vector<Option> declare();  // They point into this.

  // Puts those that were given into the request, with the files that they ship.
  [[nodiscard]] Result<> fill(JobRequest& request);

 private:
  std::map<std::string, bool> flags_;
  std::map<std::string, std::vector<std::string>> values_;
};

inline constexpr std::string_view kKindsHeading = "Options of some kinds";

}  // namespace gridfold::cli
