// Runs a kind's script of rounds on the job's own thread, each round as a stage.
#pragma once

#include "agent/kinds/kind.hpp"
#include "agent/node/jobs/job_context.hpp"

namespace gridfold {

// What the job's driver does for any stage.
struct RoundStages {
  std::function<Result<StageOrder>(wire::BriefT brief)> order_for;
  std::function<Result<JobReport>(const StageOrder& order, const std::shared_ptr<const Stage>& stage,
                                  std::shared_ptr<ChargedFold>& fold)>
      fold;
  std::function<Result<bool>(const TableSchema& table, const wire::BriefT& brief, const JobReport& job)> check;
};

struct RoundsJob {
  const JobContext& context;
  const JobKind& kind;
  std::span<const TableSchema> tables;
  bool local = false;
  bool exported = false;  // Its answer leaves the owner.
  const RoundStages& stages;
};

struct RoundsOutcome {
  RoundsAnswer answer;
  JobReport report;
};

[[nodiscard]] Result<RoundsOutcome> drive_rounds(const RoundsJob& job, const RoundScript& script);

}  // namespace gridfold
