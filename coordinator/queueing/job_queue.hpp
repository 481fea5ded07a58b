// The jobs on one node, and the policy that shares its slots among them. Under any policy, no job starves.
// A state machine: the time and the machine's load come in as values.
#pragma once

#include <map>
#include <memory>

#include "coordinator/queueing/queue_policy.hpp"

namespace gridfold {

inline constexpr Duration kMaxTaskWait = std::chrono::seconds(10);  // A job that has waited so long gets the next slot.

class JobQueue {
 public:
  JobQueue(const QueueSettings& settings, std::uint32_t slots)
      : policy_name_(settings.policy), policy_(make_queue_policy(settings)), slots_(slots) {}

  // For each stage. The job stays where it is until the stage is closed and its tasks have ended.
  const QueuedJob& open(JobTicket ticket, Instant now);
  void close(const QueuedJob& job) { --jobs_.at(job.ticket.job).open_stages; }

  // For a free slot. The task that it gives counts as started; null leaves the slot free until `next_tick`.
  [[nodiscard]] const Candidate* start_one(std::span<const Candidate> candidates, Instant now);
  void end_one(const QueuedJob& job, Duration took, Instant now);
  [[nodiscard]] Instant next_tick() const { return retry_at_; }

  void observe(const LoadSample& sample, Instant now);

  // The share of its speed that the node has given lately, where the policy leaves slots free that `job` wants.
  [[nodiscard]] double pace(const QueuedJob& job, Instant now) const;

  [[nodiscard]] const std::string& policy_name() const { return policy_name_; }
  [[nodiscard]] const OverloadWatch& machine() const { return machine_; }
  [[nodiscard]] std::vector<Lesson> lessons() const { return policy_->lessons(); }

 private:
  void forget_ended();

  std::string policy_name_;
  std::unique_ptr<QueuePolicy> policy_;
  std::uint32_t slots_;
  std::map<std::uint64_t, QueuedJob> jobs_;
  std::uint64_t arrivals_ = 0;
  OverloadWatch machine_;
  Usage busy_{kShareSpan};
  Usage withheld_{kShareSpan};
  Instant retry_at_ = kNever;
};

}  // namespace gridfold
