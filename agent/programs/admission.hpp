// Which programs a node runs: those that its owner allows, and only ever in a sandbox.
#pragma once

#include <memory>

#include "agent/programs/program_run.hpp"

namespace gridfold::programs {

// Errc::unsupported, with the cure, where the node lacks the program, refuses it, has another version of it than
// the plan, or can make no sandbox.
[[nodiscard]] Result<> admit(ProgramHost& host, const Program& program);

// Starts it if `admit` agrees. The rest is for ProgramRun.
[[nodiscard]] Result<std::unique_ptr<ProgramRun>> start_program(ProgramHost& host, const Program& program,
                                                                TextSink output, Checkpoint go_on);

}  // namespace gridfold::programs
