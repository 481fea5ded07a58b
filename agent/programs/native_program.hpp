// One run of a C++ job's program, with batches in and batches out. Every byte that it writes is verified.
#pragma once

#include "agent/engine/fold.hpp"
#include "agent/programs/program.hpp"
#include "agent/programs/program_host.hpp"

namespace gridfold::programs {

struct NativeStep {
  std::string_view name;  // "describe", "map" or "reduce".
  RowSource input;
  std::vector<Type> output_types;  // At least one.
  BatchSink output;                // Gets batches before it is known whether the program succeeds.
};

[[nodiscard]] Program native_program(const wire::ProgramPlanT& plan);
[[nodiscard]] std::vector<Type> field_types(const std::vector<wire::ProgramFieldT>& fields);

// Errors are as ProgramRun's.
[[nodiscard]] Result<> run_native(ProgramHost& host, const wire::ProgramPlanT& plan, const NativeStep& step,
                                  const Checkpoint& go_on);

// Takes the whole frames from the front of `bytes`, and gives their rows. Errc::corrupt for bytes that are none.
[[nodiscard]] Result<> take_frames(std::string& bytes, std::span<const Type> types, const BatchSink& sink);

}  // namespace gridfold::programs
