// A lab's agent processes. They are this process's children, and an id is forgotten when its child is waited for, so
// no signal can reach a process that has since been given that id.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <map>

#include "tools/lab/layout.hpp"

namespace gridfold::lab {

class Agents {
 public:
  Agents(const Layout& layout, std::filesystem::path program) : layout_(layout), program_(std::move(program)) {}

  [[nodiscard]] Result<> start(std::size_t node);
  [[nodiscard]] Result<> kill(std::size_t node);
  void signal_all(int signal) const;

  // Takes note of those that have ended.
  void reap();

  [[nodiscard]] Result<> check_running(std::size_t node) const;
  [[nodiscard]] bool none_left() const { return running_.empty(); }

 private:
  const Layout& layout_;
  std::filesystem::path program_;
  std::map<std::size_t, pid_t> running_;
};

}  // namespace gridfold::lab
