// The owner's proof that all rounds of a job have read the same input. Each round is a stage of its own.
#pragma once

#include "agent/owner/stage_order.hpp"

namespace gridfold {

// A job starts over where its input has changed between two rounds, and fails when it has started this often.
inline constexpr std::uint32_t kMaxJobStarts = 3;

[[nodiscard]] Error changed_too_often();

class RoundBook {
 public:
  explicit RoundBook(StageId job) : job_(job) {}

  [[nodiscard]] StageId job() const { return job_; }
  [[nodiscard]] bool is_empty() const { return total_.rounds == 0; }

  // Makes `order` the next round. After the first, only the nodes that have input are needed, and the others may help.
  void shape(StageOrder& order, std::uint32_t most_to_come) const;

  // False where the round read other input than the first: a node has come back with other rows, or was given up.
  [[nodiscard]] bool enter(const JobReport& round);

  // The first round's rows and nodes, with the work of all.
  [[nodiscard]] const JobReport& total() const { return total_; }

 private:
  void add_work(const JobReport& round);

  StageId job_;
  JobReport total_{.rounds = 0};
};

}  // namespace gridfold
