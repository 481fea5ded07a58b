#include "tools/sim/machine.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::sim {
namespace {

constexpr double kLeastTasksShare = 0.1;

}  // namespace

Machine::Machine(const NodeModel& node, lab::Background background, lab::Dice dice, Agenda& agenda)
    : node_(node), background_(background), dice_(dice), agenda_(agenda) {
  begin_spell(0);
}

void Machine::begin_spell(std::uint64_t spell) {
  catch_up();
  others_ = dice_[spell]["load"].between(background_.low, background_.high);
  forecast();
  const double end = agenda_.seconds() + dice_[spell]["length"].exponential(background_.spell_s);
  agenda_.at(instant_at(end), [=, this] { begin_spell(spell + 1); });
}

double Machine::tasks_share() const {
  return std::min(static_cast<double>(tasks_.size()) / node_.slots, std::max(1 - others_, kLeastTasksShare));
}

double Machine::task_rate() const {
  return node_.speed.at(since_) * tasks_share() * node_.slots / static_cast<double>(tasks_.size());
}

void Machine::catch_up() {
  const double seconds = agenda_.seconds() - since_;
  for (auto& [run, task] : tasks_) task.bytes_left -= task_rate() * seconds;
  own_seconds_ += tasks_share() * seconds;
  busy_seconds_ += std::min(1.0, others_ + tasks_share()) * seconds;
  since_ = agenda_.seconds();
}

void Machine::forecast() {
  ++forecasts_;
  if (tasks_.empty()) return;
  const auto first = std::ranges::min_element(tasks_, {}, [](const auto& task) { return task.second.bytes_left; });
  agenda_.at(instant_at(since_ + first->second.bytes_left / task_rate()), [this, run = first->first, own = forecasts_] {
    if (own != forecasts_) return;
    const Action done = std::move(tasks_.at(run).done);
    stop(run);
    done();
  });
}

void Machine::compute(RunId run, double bytes, Action done) {
  catch_up();
  tasks_[run] = {bytes, std::move(done)};
  forecast();
}

void Machine::stop(RunId run) {
  catch_up();
  tasks_.erase(run);
  forecast();
}

LoadSample Machine::sample() {
  catch_up();
  forecast();
  const double seconds = since_ - std::exchange(sampled_, since_);
  return {
      {.cpu = std::exchange(busy_seconds_, 0) / seconds}, std::exchange(own_seconds_, 0) / seconds, 1.0 / node_.slots};
}

}  // namespace gridfold::sim
