// What the kinds of job that run programs have in common: a checked plan, the rows that it reads, and attempts.
#pragma once

#include "agent/columns/calendar.hpp"
#include "agent/engine/fold.hpp"
#include "agent/engine/plan.hpp"
#include "agent/programs/program.hpp"
#include "agent/programs/program_host.hpp"

namespace gridfold::programs {

// Immutable, so threads share it.
class ProgramJob {
 public:
  // `bytes` may come from a peer. `host` outlives the job.
  [[nodiscard]] static Result<ProgramJob> load(ByteView bytes, ProgramHost& host);

  // Gives the rows of a split that pass the filter, in their order, a block at a time.
  [[nodiscard]] Result<> read(const Split& split, const BatchSink& sink) const;

  ProgramHost& host;
  wire::ProgramPlanT plan;
  engine::Plan input;
  std::vector<Type> input_types;
  Zone zone;
  Scan scan;
};

// Whether `query` only computes and filters the rows of one table, as a plan's input must.
[[nodiscard]] bool is_row_by_row(const engine::Plan& query);

// Errc::usage unless its files and its environment are fit for a sandbox.
[[nodiscard]] Result<> check_shipment(const wire::ProgramPlanT& plan);
[[nodiscard]] Result<> check_shipped_bytes(std::uint64_t bytes);

// Calls `attempt` again where a program failed or was killed in it, a few times at most. A failed call must leave no
// trace. Gives how many calls failed.
[[nodiscard]] Result<std::uint32_t> with_attempts(const std::function<Result<>()>& attempt);

}  // namespace gridfold::programs
