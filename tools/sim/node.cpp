#include "tools/sim/node.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace gridfold::sim {
namespace {

constexpr double kPieceBytes = 250'000;  // About what agents cut a partial into.
constexpr std::size_t kMaxPieces = 64;   // More would cost time, and change nothing that shows.

// What stands in for a task's input.
struct InputLabel {
  TaskName name;
  std::uint64_t bytes = 0;
};

template <class T>
Bytes to_bytes(std::span<const T> values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.data());
  return {first, first + values.size_bytes()};
}

template <class T>
std::vector<T> from_bytes(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace

void Node::receive(NodeId from, JobMessage message) {
  act([&](JobRoles& roles, Instant now) { roles.receive(from, std::move(message), now); });
}

void Node::answer(StageId stage, const WorkerEvent& event) {
  act([&](JobRoles& roles, Instant now) { roles.worker().handle(stage, event, now); });
}

void Node::settle() {
  JobOutput output = roles_.take_output(world_.agenda.now());
  for (JobEnvelope& envelope : output.messages) world_.send_control(model_.self.id, std::move(envelope));
  for (WorkerEffect& effect : output.effects) {
    std::visit([&, this](auto& what) { this->perform(effect.stage, what); }, effect.what);
  }
  for (const auto& [stage, piece] : output.pieces) {
    for (const TaskName name : from_bytes<TaskName>(piece)) world_.merged.push_back(name);
  }
  for (auto& [stage, ending] : output.endings) world_.ending = std::move(ending);

  const Instant due = std::max(roles_.next_tick(), world_.agenda.now());
  if (due >= tick_at_) return;
  tick_at_ = due;
  world_.agenda.at(due, [this] {
    if (tick_at_ != world_.agenda.now()) return;
    tick_at_ = kNever;
    act([](JobRoles& roles, Instant now) { roles.tick(now); });
  });
}

void Node::perform(StageId stage, effect::Pin& pin) {
  outputs_[stage] = {.owner = NodeId{pin.brief.owner}};
  world_.agenda.at({}, [=, this] { answer(stage, event::Pinned{++snapshot_, model_.tasks}); });
}

void Node::perform(StageId stage, effect::RunOwn& own) {
  start_run(stage, own.run, {place(), own.task}, model_.tasks[own.task].bytes, false);
}

void Node::perform(StageId stage, effect::RunBorrowed& borrowed) {
  const InputLabel label = from_bytes<InputLabel>(borrowed.splits.at(0).columns.at(0).blob).at(0);
  start_run(stage, borrowed.run, label.name, label.bytes, true);
}

void Node::start_run(StageId stage, RunId run, TaskName name, std::uint64_t bytes, bool apart) {
  const Instant start = world_.agenda.now();
  const Instant end = instant_at(model_.speed.end_of(static_cast<double>(bytes), seconds_at(start)));
  const std::size_t entry = world_.timeline.runs.size();
  world_.timeline.runs.push_back({{name, place(), seconds_at(start)}});
  world_.agenda.at(end, [=, this] {
    world_.timeline.runs[entry].end = seconds_at(end);
    event::Ran ran{.run = run, .took = std::max(end - start, Duration(1))};
    world_.on_ran(ran);
    if (const auto output = outputs_.find(stage); output != outputs_.end() && !ran.error) {
      apart ? void(output->second.apart[run] = entry) : output->second.combined.push_back(entry);
    }
    answer(stage, ran);
  });
}

void Node::perform(StageId stage, effect::Settle& settle) {
  Output& output = outputs_.at(stage);
  const auto entry = output.apart.extract(settle.run);
  if (settle.keep) output.combined.push_back(entry.mapped());
}

void Node::perform(StageId stage, effect::Ship& ship) {
  const InputLabel label{{place(), ship.input.attempt.task()}, ship.input.bytes};
  const event::Shipped shipped{ship.taker, ship.input.attempt};
  ship.input.splits = {{.columns = {{.blob = to_bytes(std::span(&label, 1))}}}};
  world_.send_bulk(model_.self.id, {ship.taker, {stage, std::move(ship.input)}}, static_cast<double>(label.bytes),
                   [=, this] { answer(stage, shipped); });
}

void Node::perform(StageId stage, effect::Flush& flush) {
  Output& output = outputs_.at(stage);
  std::vector<TaskName> names;
  for (const std::size_t entry : std::exchange(output.combined, {})) {
    world_.timeline.runs[entry].counted = true;
    names.push_back(world_.timeline.runs[entry].name);
  }
  const double bytes = names.empty() ? 0 : model_.partial_bytes;
  const std::size_t pieces = std::clamp<std::size_t>(static_cast<std::size_t>(bytes / kPieceBytes), 1, kMaxPieces);
  const Action flushed = [=, this] { answer(stage, event::Flushed{static_cast<std::uint32_t>(pieces)}); };
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    const std::size_t first = names.size() * piece / pieces;
    const bool last = piece + 1 == pieces;
    wire::PartialT partial;
    partial.snapshot = flush.snapshot;
    partial.sequence = flush.sequence++;
    partial.piece = to_bytes<TaskName>(std::span(names).subspan(first, names.size() * (piece + 1) / pieces - first));
    if (last) partial.coverage = std::make_unique<wire::CoverageT>(flush.coverage);
    JobMessage message{stage, std::move(partial)};
    if (output.owner != model_.self.id) {
      world_.send_bulk(model_.self.id, {output.owner, std::move(message)}, bytes / static_cast<double>(pieces),
                       last ? flushed : Action());
      continue;
    }
    world_.agenda.at({}, [this, message = std::move(message)] { receive(model_.self.id, message); });
    if (last) world_.agenda.at({}, flushed);
  }
}

void Node::perform(StageId stage, effect::Release& /*release*/) { outputs_.erase(stage); }

}  // namespace gridfold::sim
