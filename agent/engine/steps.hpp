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
  Checkpoint go_on = [] { return Result<>(); };
};

// Filters a step's rows, and hands the rest to an operator.
class Intake {
 public:
  Intake(const Step& step, const Zone& zone) : step_(step), evaluator_(step.program, zone) {}
  [[nodiscard]] Result<> consume(const Source& source, Operator& state);

 private:
  const Step& step_;
  Evaluator evaluator_;
  Lanes<std::int64_t> mask_;
};

// The rows of a step whose operator has had all its input.
[[nodiscard]] StreamPtr rows_of(const Step& step, std::unique_ptr<Operator> state);

// The rows of the last of some later steps.
[[nodiscard]] StreamPtr run_steps(std::span<const Step> steps, StreamPtr input, Surroundings& surroundings);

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
