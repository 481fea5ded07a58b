// One run of a program: feeds it, takes its output, and holds it to the node's limits. It has no thread of its own, so
// all that happens within its calls.
#pragma once

#include "agent/programs/error_stream.hpp"
#include "agent/programs/sandbox.hpp"
#include "agent/programs/sandbox_view.hpp"

namespace gridfold::programs {

// Errc::bad_input is a program that failed or was killed, and Errc::limit one that passed a limit. After any error the
// run is only destroyed, which ends the program.
class ProgramRun {
 public:
  // `output` gets the standard output as it comes. `go_on` is asked many times a second.
  ProgramRun(ProgramHost& host, const Program& program, Sandbox sandbox, TextSink output, Checkpoint go_on);
  ProgramRun(const ProgramRun&) = delete;
  ProgramRun& operator=(const ProgramRun&) = delete;
  ~ProgramRun() { host_.weigh(this, 0); }

  // As in a pipeline, what comes after the program has ended is dropped.
  [[nodiscard]] Result<> write(std::string_view bytes);

  // Ends the input, and waits for the program to end. Gives its counters.
  [[nodiscard]] Result<Counters> finish();

 private:
  [[nodiscard]] Result<> exchange(std::string_view& unwritten);
  [[nodiscard]] Result<> take(Descriptor& pipe, const TextSink& sink);
  [[nodiscard]] Result<> check_limits();
  [[nodiscard]] Result<> pay_for(Duration cpu);
  [[nodiscard]] Result<> go_on() const;
  [[nodiscard]] Failure failure(Errc code, std::string_view what);

  ProgramHost& host_;
  std::string name_;
  Duration silence_;
  Sandbox sandbox_;
  SandboxView view_;
  TextSink output_;
  Checkpoint go_on_;
  ErrorStream errors_;
  std::string buffer_;

  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
  Duration cpu_paid_{};
  Instant checked_ = std::chrono::steady_clock::now();
  Instant started_ = checked_;  // This and the next move on by each rest under the CPU cap.
  Instant heard_ = checked_;
};

}  // namespace gridfold::programs
