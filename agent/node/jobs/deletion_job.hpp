// A DELETE or DROP TABLE at its owner: every node that is there carries it out, and then the cluster records it, for
// the copies that are older.
#pragma once

#include <functional>
#include <set>
#include <span>

#include "agent/api/job_effects.hpp"
#include "agent/api/service.hpp"
#include "agent/columns/reference_table.hpp"
#include "agent/copies/notary.hpp"
#include "agent/node/jobs/record_calls.hpp"
#include "schema/jobs_generated.h"

namespace gridfold {

struct DeletionMeans {
  // Runs the brief on these nodes, or on all where there are none, and leaves out those that are missing. Only if it
  // `waits` does --wait hold.
  using TakePiece = std::function<Result<>(ByteView piece)>;
  std::function<Result<JobReport>(wire::BriefT brief, std::set<NodeId> nodes, bool waits, const TakePiece& take)> run;

  std::shared_ptr<const copies::Notary> notary;  // Null outside a cluster.
  const RecordCalls& record;
  std::string_view own_name;
  const ReferenceTables& references;
  std::function<Result<>(const std::string& name)> drop_reference;
};

// The report's `rows_scanned` are the rows deleted. An error says what was done all the same.
[[nodiscard]] Result<JobReport> run_deletion(const JobRequest& request, std::span<const TableSchema> tables,
                                             const DeletionMeans& means);

}  // namespace gridfold
