// A simulated machine's cores, which its tasks share with other software.
// As measured on a real one: tasks get what the other software leaves, and at least a tenth, by their low priority.
#pragma once

#include <map>

#include "agent/worker/effects.hpp"
#include "coordinator/queueing/overload.hpp"
#include "tools/sim/agenda.hpp"
#include "tools/sim/model.hpp"

namespace gridfold::sim {

// It has a core for each slot.
class Machine {
 public:
  // `node` and `agenda` outlive it, and it outlives the agenda's actions.
  Machine(const NodeModel& node, lab::Background background, lab::Dice dice, Agenda& agenda);

  void compute(RunId run, double bytes, Action done);
  void stop(RunId run);

  [[nodiscard]] LoadSample sample();  // The means since the call before, which was earlier.

 private:
  struct Task {
    double bytes_left;
    Action done;
  };

  void begin_spell(std::uint64_t spell);
  [[nodiscard]] double tasks_share() const;
  [[nodiscard]] double task_rate() const;
  void catch_up();
  void forecast();

  const NodeModel& node_;
  lab::Background background_;
  lab::Dice dice_;
  Agenda& agenda_;
  double others_ = 0;  // The share of the cores that the other software wants.
  std::map<RunId, Task> tasks_;
  std::uint64_t forecasts_ = 0;  // Only the latest holds.
  double since_ = 0;
  double sampled_ = 0;
  double busy_seconds_ = 0;
  double own_seconds_ = 0;
};

}  // namespace gridfold::sim
