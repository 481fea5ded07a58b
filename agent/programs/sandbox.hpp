// A program under bubblewrap. It sees /usr, the programs folder, its job's files and a /tmp of its own, and no network.
#pragma once

#include <sys/types.h>

#include <utility>

#include "agent/programs/program.hpp"
#include "agent/programs/program_host.hpp"
#include "schema/descriptor.hpp"

namespace gridfold::programs {

inline constexpr std::uint32_t kMaxProcesses = 64;  // With threads, in one sandbox. A program that has more fails.

// All its processes end when it is destroyed, and when the thread that started it does, however that comes about.
class Sandbox {
 public:
  // Starts any command: ask `admit` first.
  [[nodiscard]] static Result<Sandbox> start(const ProgramHost& host, const Program& program);

  Sandbox(Sandbox&& other) noexcept
      : input(std::move(other.input)),
        output(std::move(other.output)),
        errors(std::move(other.errors)),
        description(std::move(other.description)),
        process_(std::exchange(other.process_, 0)) {}
  Sandbox& operator=(Sandbox&&) = delete;
  ~Sandbox();

  // Pipes that never block. The program has ended when `output` and `errors` have.
  Descriptor input;
  Descriptor output;
  Descriptor errors;
  Descriptor description;  // For a SandboxView.

  struct Ending {
    int status = 0;  // As a shell gives it: 128 and its number for a signal.
    Duration cpu{};
  };
  [[nodiscard]] Result<Ending> wait();  // Once.

 private:
  Sandbox() = default;

  pid_t process_ = 0;
};

}  // namespace gridfold::programs
