// What a job uses of its owner.
#pragma once

#include <functional>

#include "agent/api/service.hpp"
#include "agent/node/jobs/catalog.hpp"
#include "agent/node/jobs/duplicate_check.hpp"
#include "agent/node/jobs/job_host.hpp"
#include "agent/node/jobs/record_calls.hpp"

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

}  // namespace gridfold
