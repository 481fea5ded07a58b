// What one job knows of the fleet's tables and reference tables, and how it learns more.
#pragma once

#include "agent/kinds/kind.hpp"
#include "agent/node/jobs/job_answer.hpp"
#include "agent/node/jobs/stage_runner.hpp"

namespace gridfold {

class JobTables {
 public:
  using Compute = std::function<Result<JobAnswer>(const std::vector<TableSchema>&)>;

  JobTables(const JobContext& context, const JobRequest& request, StageRunner& stages)
      : context_(context), request_(request), stages_(stages) {}

  [[nodiscard]] std::vector<TableSchema> known() const;

  // A table that no node has told of may still be on one that is missing, or that is restoring it.
  [[nodiscard]] std::vector<TableSchema> with_recorded(std::vector<TableSchema> tables) const;

  // Asks every node for its tables, and gives the names of those that are missing. A `hasty` one waits for none.
  [[nodiscard]] Result<std::vector<std::string>> survey(bool hasty);

  // Computes from what is known, which is nearly always enough, and asks the fleet only when that fails.
  [[nodiscard]] Result<JobAnswer> compute_with_fresh(const Compute& compute);

  // Each plan, with all its stages, has one version of each.
  [[nodiscard]] const ReferenceTables& references() const { return references_; }
  bool renew_references();  // Whether they have changed.

  [[nodiscard]] Result<std::unique_ptr<const Stage>> load(const JobKind& kind, ByteView plan);

 private:
  const JobContext& context_;
  const JobRequest& request_;
  StageRunner& stages_;
  ReferenceTables references_ = context_.references(false);
  bool references_checked_ = false;
};

}  // namespace gridfold
