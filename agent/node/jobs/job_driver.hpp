// Takes one job from request to rows on its caller's thread: plans it, has its stage run, and does the last merge.
#pragma once

#include <functional>

#include "agent/api/service.hpp"
#include "agent/node/jobs/catalog.hpp"
#include "agent/node/jobs/duplicate_check.hpp"
#include "agent/node/jobs/job_host.hpp"
#include "agent/node/jobs/record_calls.hpp"
#include "schema/desk_generated.h"

namespace gridfold {

struct JobContext {
  EventLoop& loop;
  JobHost& host;  // Reached only through `loop`.
  const Store& store;
  MemoryBudget& budget;
  ProgramHost& programs;
  Catalog& catalog;
  DuplicateCheck& duplicates;
  std::function<Result<FleetStatus>()> status;
  const CopyBook& copies;
  RecordCalls record;
  std::function<ReferenceTables(bool newest)> references;  // As this node has them, or else as the coordinator does.
  std::function<Result<>(const std::string& name)> drop_reference;
  std::optional<double> cpu_share;
};

// As Service::run.
[[nodiscard]] Result<JobReport> drive_job(const JobContext& context, const JobRequest& request, ResultSink& sink,
                                          const std::function<bool()>& abandoned);

// Plans a job that a member is to own, and runs the subqueries that its plan needs. Owner and expiry are left open.
[[nodiscard]] Result<wire::MandateT> plan_mandate(const JobContext& context, const JobRequest& request,
                                                  const std::function<bool()>& abandoned);

}  // namespace gridfold
