// The steps of a plan at work. Each after the first pulls its rows from the one before.
#pragma once

#include "agent/engine/operator.hpp"

namespace gridfold::engine {

// Both outlive the steps.
struct Surroundings {
  const Zone& zone;
  MemoryBudget& budget;
};

// Filters rows, and hands the rest to the step's operator.
class Intake {
 public:
  Intake(const Step& step, const Surroundings& surroundings);

  [[nodiscard]] Result<> consume(const Source& source);
  void restart();

  // The step's rows. Nothing more may be consumed.
  [[nodiscard]] StreamPtr finish();

  std::unique_ptr<Operator> state;

 private:
  const Step& step_;
  MemoryBudget& budget_;
  Evaluator evaluator_;
  Lanes<std::int64_t> mask_;
};

[[nodiscard]] StreamPtr run_step(const Step& step, StreamPtr input, const Surroundings& surroundings);

}  // namespace gridfold::engine
