// A user's program, ready to be started, and the limits of what a job may ship with it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/programs_generated.h"
#include "schema/result.hpp"

namespace gridfold::programs {

inline constexpr std::uint64_t kMaxShippedBytes = 500'000;  // They go to every node, and in base64 into one API call.
inline constexpr std::uint32_t kMaxShippedFiles = 32;       // Each takes a descriptor while a sandbox starts.

// Where a sandbox finds a command that is neither shipped nor in the programs folder.
inline constexpr std::array<std::string_view, 2> kSystemFolders{"/usr/local/bin", "/usr/bin"};

using TextSink = std::function<Result<>(std::string_view text)>;

struct Program {
  std::string_view role;               // "mapper", for messages.
  std::span<const std::string> words;  // At least one.
  const wire::ProgramPlanT& plan;      // For its files, environment and silence.
  std::vector<std::string> variables;  // Further NAME=VALUE.
};

}  // namespace gridfold::programs
