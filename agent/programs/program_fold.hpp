// The folds of jobs that run programs. Each starts its mapper once for a whole task, and counts none of the output
// until that has succeeded.
#pragma once

#include <memory>
#include <utility>

#include "agent/programs/program_job.hpp"

namespace gridfold::programs {

class ProgramFold : public Fold {
 public:
  ProgramFold(const ProgramJob& job, MemoryBudget& budget) : job_(job), budget_(budget) {}

  Result<> map(const Split& split) final {
    task_.push_back(split);
    return {};
  }
  Result<> end_task(const Checkpoint& go_on) final { return map_task(std::exchange(task_, {}), go_on); }
  void watch(const Checkpoint& go_on) final { go_on_ = go_on; }

 protected:
  [[nodiscard]] virtual Result<> map_task(std::span<const Split> splits, const Checkpoint& go_on) = 0;

  const ProgramJob& job_;
  MemoryBudget& budget_;
  Checkpoint go_on_ = [] { return Result<>(); };

 private:
  std::vector<Split> task_;
};

// `job` outlives them, and its stage has checked the parts of the plan that are its kind's.
[[nodiscard]] std::unique_ptr<Fold> make_stream_fold(const ProgramJob& job, MemoryBudget& budget);
[[nodiscard]] std::unique_ptr<Fold> make_native_fold(const ProgramJob& job, MemoryBudget& budget);

}  // namespace gridfold::programs
