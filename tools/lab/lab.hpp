// A fleet of real agents on one machine, behind shaped links. Node NAME has the folder DIR/NAME.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "schema/descriptor.hpp"
#include "schema/result.hpp"
#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

[[nodiscard]] std::filesystem::path this_program();

// A lab's processes end when this is destroyed, which waits for them, or when this process ends in any way.
class RunningLab {
 public:
  RunningLab(pid_t supervisor, Descriptor lifeline) : supervisor_(supervisor), lifeline_(std::move(lifeline)) {}
  RunningLab(RunningLab&&) noexcept = default;
  ~RunningLab();

  void detach();  // From now on it runs until `down`.
  [[nodiscard]] bool has_ended() const;

 private:
  pid_t supervisor_;
  Descriptor lifeline_;
};

struct UpOptions {
  std::filesystem::path folder;                              // Missing, empty, or a lab that is down.
  std::optional<Scenario> scenario;                          // For a lab that is down: its own, or none.
  std::function<bool()> interrupted = [] { return false; };  // Asked often; true ends `up` with Errc::cancelled.
  std::filesystem::path program = this_program();            // The gridfold binary.
  std::string sources;  // [source.NAME] tables for the settings of each node of a new lab.
};

// Returns once every node is up and knows the coordinator, and all the voters are in place. After an error no process
// is left, and nothing of a new lab.
[[nodiscard]] Result<RunningLab> up(const UpOptions& options);

// Stops every process and keeps the data. A lab that is down already is no error.
[[nodiscard]] Result<> down(const std::filesystem::path& folder);

// As kill -9. Returns once the agent is gone.
[[nodiscard]] Result<> kill(const std::filesystem::path& folder, std::string_view node);

// Returns once the agent answers and, if that takes only a moment more, has found the coordinator.
[[nodiscard]] Result<> start(const std::filesystem::path& folder, std::string_view node);

// Silently stops all traffic to and from a node, and lets it flow again.
[[nodiscard]] Result<> cut(const std::filesystem::path& folder, std::string_view node);
[[nodiscard]] Result<> heal(const std::filesystem::path& folder, std::string_view node);

}  // namespace gridfold::lab
