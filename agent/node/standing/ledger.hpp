// A standing job's ledger: a table with a row for each period, on the node that ran it, written after its result.
#pragma once

#include "agent/node/standing/job_scope.hpp"
#include "agent/node/standing/standing_job.hpp"

namespace gridfold::standing {

struct LedgerRow {
  PeriodNumber period = 0;
  std::int64_t serial = 0;
  std::uint64_t rows = 0;
  Basis basis;
};

[[nodiscard]] TableSchema ledger_table(const Job& job);
[[nodiscard]] Result<> write_ledger(Store& store, const Job& job, const LedgerRow& row);

// Gathers it from the nodes that are up, and from the copies of the others. It first makes the job's tables here.
[[nodiscard]] Result<Ledger> read_ledger(Store& store, const Job& job, const Outlook& outlook, const wire::RollT& roll,
                                         const RunJob& run);

}  // namespace gridfold::standing
