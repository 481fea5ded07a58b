// Starts a child process apart from the terminal, with its output in a log.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::lab {

struct Launch {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::filesystem::path log;  // Appended to.

  // The child's standard input, by which it can tell that its parent has gone. Without one, it is killed when the
  // calling thread ends.
  std::optional<int> lifeline;
};

// The id stays the child's until the caller has waited for it.
[[nodiscard]] Result<pid_t> spawn(const Launch& launch);

// The last line in the log of a process that has ended, fit to follow a colon.
[[nodiscard]] std::string last_words(const std::filesystem::path& log);

}  // namespace gridfold::lab
