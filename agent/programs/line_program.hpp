// One run of a program that reads and writes lines, in the environment that Hadoop Streaming gives it.
#pragma once

#include <memory>

#include "agent/programs/admission.hpp"
#include "agent/programs/program_job.hpp"

namespace gridfold::programs {

enum class StreamRole : std::uint8_t { mapper, combiner, reducer };

struct StreamTask {
  StreamRole role = StreamRole::mapper;
  std::string_view file;      // A mapper's input.
  std::uint32_t reducer = 0;  // Which of them a reducer is.
};

[[nodiscard]] Program stream_program(const wire::ProgramPlanT& plan, const StreamTask& task);

class LineProgram {
 public:
  // `output` gets each line without its end.
  [[nodiscard]] static Result<std::unique_ptr<LineProgram>> start(const ProgramJob& job, const StreamTask& task,
                                                                  TextSink output, const Checkpoint& go_on);

  [[nodiscard]] Result<> write(std::string_view line, std::uint32_t times = 1);

  // Waits for it to succeed, and adds what it counted to `counters`.
  [[nodiscard]] Result<> finish(Counters& counters);

 private:
  [[nodiscard]] Result<> take(std::string_view line) const;

  std::string_view role_;
  TextSink output_;
  LineSplitter lines_;
  std::string unwritten_;
  std::unique_ptr<ProgramRun> run_;
};

}  // namespace gridfold::programs
