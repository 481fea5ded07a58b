#include "agent/node/jobs/statements.hpp"

#include <algorithm>

#include "agent/columns/append.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "agent/node/jobs/explanation.hpp"
#include "schema/wire.hpp"

namespace gridfold {

Result<JobAnswer> answer_deletion(const JobContext& context, const JobRequest& request, StageRunner& stages,
                                  JobTables& tables) {
  if (const auto asked = tables.survey(true); !asked)
    return fail(asked.error().code, "nothing was deleted: {}", asked.error().message);
  const auto run = [&](wire::BriefT brief, std::set<NodeId> nodes, bool waits, const DeletionMeans::TakePiece& take) {
    return stages.order_for(std::move(brief), false).and_then([&](StageOrder order) {
      order.only = std::move(nodes);
      order.partial = true;
      order.missing.clear();
      if (!waits) order.wait = {};
      return stages.run(order, {.merge = take});
    });
  };
  tables.renew_references();
  GRIDFOLD_ASSIGN(JobReport report,
                  run_deletion(request, tables.with_recorded(tables.known()),
                               {run, context.copies.notary(), context.record, context.store.node_name(),
                                tables.references(), context.drop_reference}));
  Batch count{{{.type = Type::integer}}};
  append(count.columns[0], static_cast<std::int64_t>(std::exchange(report.rows_scanned, 0)));
  return answer_of({{"rows_deleted", Type::integer}}, std::move(count), std::move(report));
}

Result<JobAnswer> answer_explain(const JobContext& context, const JobRequest& request, StageRunner& stages,
                                 wire::BriefT brief, const Stage& stage, std::span<const std::string> steps) {
  const ChosenPolicy& policy = stages.policy();
  if (policy.policy != &kFlowPolicy && policy.policy != &kLocalPolicy) {
    return fail(Errc::usage, "EXPLAIN forecasts --policy flow and local; compare others with gridfold sim");
  }
  brief.trial = true;
  std::vector<wire::TrialT> trials;
  const auto add = [&](ByteView piece) {
    return unpack<wire::TrialT>(piece, "a trial").map([&](const wire::TrialT& trial) { trials.push_back(trial); });
  };
  GRIDFOLD_ASSIGN(const StageOrder order, stages.order_for(std::move(brief), false));
  GRIDFOLD_ASSIGN(JobReport report, stages.run(order, {.reset = [&] { trials.clear(); }, .merge = add}));
  report.policy = policy.text;
  if (trials.empty() || trials.size() != report.nodes.size())
    return fail(Errc::io, "a node's trial was lost; ask again");
  std::ranges::sort(trials, {}, &wire::TrialT::node);
  GRIDFOLD_ASSIGN(const FleetStatus status, context.status());
  GRIDFOLD_ASSIGN(const MergeShape merge, find_merge_shape(request.merge));
  Batch lines =
      explanation({stage, steps, trials, report, status, policy.policy == &kFlowPolicy, merge, request.max_network});
  return answer_of({{"plan", Type::text}}, std::move(lines), std::move(report));
}

}  // namespace gridfold
