// Drives copying from the network and the clock, on a low-priority thread of its own. Used on the event loop's thread.
#pragma once

#include <functional>

#include "agent/engine/memory_budget.hpp"
#include "agent/node/copies/copy_desk.hpp"
#include "agent/node/jobs/task_pool.hpp"
#include "agent/node/membership.hpp"

namespace gridfold {

class CopyHost {
 public:
  // `is_busy` says whether a task or an import is running.
  CopyHost(EventLoop& loop, Membership& membership, const Config& config, Store& store, CopyBook& book,
           MemoryBudget& budget, std::function<bool()> is_busy);

  void on_message(NodeId from, Bytes message);
  void on_lost(NodeId peer);
  void on_fleet_change();
  void on_results_written() {
    if (!in_use_) step();
  }

  // Adds what this node keeps, and how far its holdings are copied.
  void describe(Vitals& vitals) const;

 private:
  [[nodiscard]] const copies::Seats& seats() const { return notary_->seats(); }
  void step();
  void carry_out(CopyDesk::Outcome outcome);
  void ask_for_census();
  [[nodiscard]] copies::Surroundings surroundings() const;
  [[nodiscard]] std::map<NodeId, copies::CopyPeer> peers() const;
  [[nodiscard]] bool admit(std::uint64_t bytes);

  Membership& membership_;
  const Config& config_;
  CopyBook& book_;
  std::function<bool()> is_busy_;
  MemoryCharge messages_;  // Those that wait for the desk or for the network.
  std::shared_ptr<const copies::Notary> notary_;
  RecordStamp seen_;
  Instant peers_due_{};
  std::vector<std::pair<NodeId, Bytes>> inbox_;
  std::optional<copies::CopyCensus> census_;  // For the next step.
  bool census_asked_ = false;                 // Once is enough: only a start needs one.
  bool in_use_ = true;
  bool stepping_ = false;
  std::vector<KeptCopy> kept_;
  std::vector<std::string> tables_;
  CopyDesk desk_;
  Alarm alarm_;
  TaskPool thread_;
};

}  // namespace gridfold
