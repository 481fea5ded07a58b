// The steps of a plan at work. Each after the first pulls its rows from the one before.
#pragma once

#include <deque>

#include "agent/engine/operator.hpp"
#include "agent/engine/tape.hpp"

namespace gridfold::engine {

// The zone and the budget outlive the steps.
struct Surroundings {
  const Zone& zone;
  MemoryBudget& budget;
  std::deque<std::unique_ptr<Tape>> right_sides;  // Each join takes the next.
};

// Filters rows, and hands the rest to the operator of a step that is a Grouping or a Selection.
class Intake {
 public:
  Intake(const Step& step, const Zone& zone, MemoryBudget& budget);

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

// Each gives the rows of a later step, whose operation it is given.
[[nodiscard]] StreamPtr run_operation(const Grouping& grouping, const Step& step, StreamPtr input,
                                      Surroundings& surroundings);
[[nodiscard]] StreamPtr run_operation(const Selection& selection, const Step& step, StreamPtr input,
                                      Surroundings& surroundings);
[[nodiscard]] StreamPtr run_operation(const Windowing& windowing, const Step& step, StreamPtr input,
                                      Surroundings& surroundings);
[[nodiscard]] StreamPtr run_operation(const Join& join, const Step& step, StreamPtr input, Surroundings& surroundings);
[[nodiscard]] StreamPtr run_operation(const GapFill& fill, const Step& step, StreamPtr input,
                                      Surroundings& surroundings);

}  // namespace gridfold::engine
