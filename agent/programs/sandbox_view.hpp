// A running sandbox's processes, seen through its own /proc, which lists them all and no others.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "schema/descriptor.hpp"
#include "schema/units.hpp"

namespace gridfold::programs {

// Where a program may write. They are in memory.
inline constexpr std::array kScratchFolders{"/tmp", "/dev/shm"};

struct SandboxUsage {
  std::uint64_t processes = 0;  // With threads.
  std::uint64_t memory = 0;     // Their own pages, and their files.
  Duration cpu{};               // So far, with that of those that have been waited for.
};

class SandboxView {
 public:
  // False until bubblewrap has set the sandbox up. `description` is its --info-fd.
  [[nodiscard]] bool open(const Descriptor& description);

  // Both do nothing until it is open, and pass over a process that ends meanwhile.
  [[nodiscard]] SandboxUsage usage() const;
  void signal(int number) const;

 private:
  [[nodiscard]] std::vector<Descriptor> processes() const;

  std::string description_;
  Descriptor root_;
};

}  // namespace gridfold::programs
