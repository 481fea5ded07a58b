// Runs the stages of one job from the job's own thread, within what they share: its wait, traffic and missing nodes.
#pragma once

#include "agent/node/jobs/job_context.hpp"
#include "agent/node/standing/job_scope.hpp"
#include "coordinator/placement/policy.hpp"

namespace gridfold {

// Where one run of a stage puts its partials.
struct Merger {
  std::function<void()> reset = [] {};
  std::function<Result<>(ByteView piece)> merge = [](ByteView) { return Result<>(); };
  std::function<Result<>(ChargedFold fold)> absorb;
};

class StageRunner {
 public:
  StageRunner(const JobContext& context, const JobRequest& request, const ChosenPolicy& policy,
              const std::function<bool()>& abandoned);

  // Unless it `may_move`, the stage moves no task, and uses no reducer and no cache.
  [[nodiscard]] Result<StageOrder> order_for(wire::BriefT brief, bool may_move) const;

  [[nodiscard]] Result<JobReport> run(const StageOrder& order, const Merger& merger = {},
                                      const std::shared_ptr<const Stage>& stage = nullptr);

  // Leaves the merged partials in `fold`.
  [[nodiscard]] Result<JobReport> fold(const StageOrder& order, const std::shared_ptr<const Stage>& stage,
                                       std::shared_ptr<ChargedFold>& fold);

  [[nodiscard]] Result<> go_on();  // Fails once the job is abandoned.

  [[nodiscard]] Duration time_to_wait() const;  // What is left of --wait.
  [[nodiscard]] Duration elapsed() const { return EventLoop::now() - started_; }
  [[nodiscard]] std::uint64_t sent_bytes() const { return sent_bytes_; }
  [[nodiscard]] const std::vector<MissingNode>& given_up() const { return given_up_; }
  [[nodiscard]] const ChosenPolicy& policy() const { return policy_; }
  [[nodiscard]] standing::JobScope& scope() { return scope_; }

 private:
  [[nodiscard]] StageEnding await_ending(const StageOrder& order, const std::shared_ptr<Inbox>& inbox,
                                         const Merger& merger);

  const JobContext& context_;
  const JobRequest& request_;
  const ChosenPolicy& policy_;
  const std::function<bool()>& abandoned_;
  const Instant started_ = EventLoop::now();
  Instant check_at_;
  std::vector<MissingNode> given_up_;  // Later stages do not wait for them again.
  standing::JobScope own_scope_;
  standing::JobScope& scope_ = request_.scope != nullptr ? *request_.scope : own_scope_;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace gridfold
