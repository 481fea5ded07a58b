// Runs the standing jobs that fall to this node, one period at a time, on a thread that it starts with the first job.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/node/standing/node_means.hpp"

namespace gridfold::standing {

class StandingHost {
 public:
  explicit StandingHost(const NodeMeans& node) : node_(node) {}  // Which outlives it.

  void on_fleet_change();                                           // On the loop.
  void stop();                                                      // While the loop still runs.
  [[nodiscard]] std::map<std::string, std::string> states() const;  // Of the jobs that it hosts, in words.

 private:
  struct Duty {
    std::optional<Backlog> backlog;
    Instant paused_until{};
    std::string fault;  // Of the last step that failed, until nothing is left to run.
  };
  struct Orders {
    std::vector<Job> jobs;
    std::uint64_t last_deletion = 0;
    bool is_operator = false;
  };

  void work();
  [[nodiscard]] Duration work_once(const Orders& orders);  // Gives the time to rest.
  [[nodiscard]] bool run_batch(const Job& job, const Outlook& outlook, const wire::RollT& roll, const RunJob& run,
                               Duty& duty);

  const NodeMeans& node_;
  std::stop_source stop_;
  const NodeMeans::Abandoned stopping_ = [this] { return stop_.stop_requested(); };
  std::map<Bytes, Duty> duties_;   // By the job's signed order. Only the thread uses them.
  std::set<std::string> stopped_;  // Jobs of which the log has said so. Only the loop uses them.

  mutable std::mutex mutex_;
  std::condition_variable_any woken_;
  Orders orders_;
  bool has_news_ = false;
  std::map<std::string, std::string> states_;
  std::thread thread_;
};

}  // namespace gridfold::standing
