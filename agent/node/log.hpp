// An agent's log: one line an event on standard error, where the service manager stamps and keeps it.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string>
#include <utility>

namespace gridfold {

// A log that cannot be written, as on a full disk, is no reason to stop.
template <class... Args>
void log_event(fmt::format_string<Args...> format, Args&&... args) {
  const std::string line = fmt::format(format, std::forward<Args>(args)...) + '\n';
  std::fputs(line.c_str(), stderr);
}

}  // namespace gridfold
