// A real agent with one source, and the programs that feed it, all in a scratch folder and on loopback.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "schema/descriptor.hpp"
#include "schema/source_state.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

// Killed when it goes out of scope.
class Program {
 public:
  Program(const std::filesystem::path& program, std::vector<std::string> arguments, const std::filesystem::path& log);
  ~Program();
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  [[nodiscard]] pid_t id() const { return id_; }
  int stop();  // By SIGTERM. Gives the status of wait(2).

 private:
  pid_t id_;
};

// A loopback address of this process's own, so that no other takes a port on it.
[[nodiscard]] std::string own_loopback();

struct BoundSocket {
  explicit BoundSocket(int type);  // To any port of `own_loopback`.
  Descriptor descriptor;
  std::string port;
};

[[nodiscard]] bool eventually(const std::function<bool()>& holds);

struct Gateway {
  Gateway();

  void configure(std::string_view source) const;  // The keys of [source.s].
  void start();                                   // After killing the agent, if one runs.

  [[nodiscard]] Finished run(std::string_view script) const;  // In the scratch folder.
  std::string output_of(std::string_view script) const;
  [[nodiscard]] std::string ask(std::string_view query) const;  // As CSV without a header; empty after an error.
  [[nodiscard]] SourceState state() const;

  void await_answer(std::string_view query, std::string_view answer) const;
  void await_state(const std::function<bool(const SourceState&)>& holds) const;
  void await_fault(std::string_view words) const;

  Scratch scratch;
  const std::string host = own_loopback();
  const std::string port;  // Free.
  const std::string address = host + ":" + port;
  std::vector<std::string> environment;  // NAME=VALUE, for the agent.
  std::optional<Program> agent;
};

struct InfluxGateway : Gateway {
  void listen(std::string_view more = "");  // Starts the agent, with more keys for its source.

  // The answer's body and then its status. `lines` is a command.
  [[nodiscard]] std::string post(std::string_view lines, std::string_view target, std::string_view options = "") const;
};

}  // namespace gridfold::test
