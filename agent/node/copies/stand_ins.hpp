// Copies in the place of the nodes that a partial answer lacks. None of a missing node's own work is in the answer, so
// a node and its stand-in never both count.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "agent/api/service.hpp"
#include "agent/copies/notary.hpp"
#include "agent/node/jobs/charged_fold.hpp"
#include "agent/owner/stage_order.hpp"

namespace gridfold {

struct StandIn {
  NodeId keeper{};
  std::string keeper_name;
  std::string as_of;
  Deletions deleted;  // Since then.
  bool used = false;
};

// For each node that `report` misses, the newest copy that it signed for a node that answered. It fails where
// there is one, and `deletions` are not known.
[[nodiscard]] Result<std::map<NodeId, StandIn>> choose_stand_ins(const FleetStatus& fleet, const std::string& table,
                                                                 const JobReport& report, const copies::Notary& notary,
                                                                 const Result<Deletions>& deletions);

// For one job, so that its search for duplicates reads the same copies as its answer did.
class StandIns {
 public:
  // Runs a brief on one node, into a new fold.
  using RunOn = std::function<Result<JobReport>(wire::BriefT brief, NodeId keeper, std::shared_ptr<ChargedFold>& fold)>;

  void use(const std::string& table, std::map<NodeId, StandIn> chosen) { chosen_[table] = std::move(chosen); }

  // Adds to the outcome of `order`. A copy that cannot be read whole is left out whole.
  [[nodiscard]] Result<> add(const std::string& table, const StageOrder& order, const RunOn& run_on, ChargedFold& fold,
                             JobReport& report);

  // Names the copy that stood in for each node; of several tables' copies, the oldest.
  void describe(std::vector<MissingNode>& missing) const;

 private:
  std::map<std::string, std::map<NodeId, StandIn>> chosen_;  // By table and missing node.
};

}  // namespace gridfold
