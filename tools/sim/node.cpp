#include "tools/sim/node.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "agent/worker/partial_messages.hpp"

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
void append_from(const Bytes& bytes, std::vector<T>& values) {
  const std::size_t first = values.size();
  values.resize(first + bytes.size() / sizeof(T));
  if (!bytes.empty()) std::memcpy(&values[first], bytes.data(), bytes.size());
}

std::vector<Bytes> cut_into_pieces(std::vector<TaskOutput> outputs, PartSet parts, double bytes) {
  for (TaskOutput& output : outputs) output.parts &= parts;
  std::erase_if(outputs, [](const TaskOutput& output) { return output.parts == 0; });
  std::vector<Bytes> pieces(std::clamp<std::size_t>(static_cast<std::size_t>(bytes / kPieceBytes), 1, kMaxPieces));
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    const std::size_t first = outputs.size() * piece / pieces.size();
    const std::size_t end = outputs.size() * (piece + 1) / pieces.size();
    pieces[piece] = to_bytes<TaskOutput>(std::span(outputs).subspan(first, end - first));
  }
  return pieces;
}

}  // namespace

void Node::receive(NodeId from, JobMessage message) {
  act([&](JobRoles& roles, Instant now) { roles.receive(from, std::move(message), now); });
}

void Node::step_clock(Duration step) {
  clock_offset_ += step;
  act([](JobRoles& roles, Instant now) { roles.tick(now); });
}

void Node::answer(StageId stage, const WorkerEvent& event) {
  act([&](JobRoles& roles, Instant now) { roles.worker().handle(stage, event, now); });
}

// A stage that was released and started again has the same id, but none of the earlier one's answers are for it.
Action Node::answer_if_open(StageId stage, WorkerEvent event) {
  return [this, stage, event = std::move(event), output = std::weak_ptr(outputs_.at(stage))] {
    if (!output.expired()) answer(stage, event);
  };
}

void Node::settle() {
  JobOutput output = roles_.take_output(clock());
  for (JobEnvelope& envelope : output.messages) world_.send_control(model_.self.id, std::move(envelope));
  for (WorkerEffect& effect : output.effects) {
    std::visit([&, this](auto& what) { this->perform(effect.stage, what); }, effect.what);
  }
  for (const auto& [stage, piece] : output.pieces) {
    const auto* bytes = std::get_if<Bytes>(&piece);
    bytes != nullptr ? append_from(*bytes, world_.merged) : world_.merged.clear();
  }
  for (auto& [stage, ending] : output.endings) {
    world_.ending = std::move(ending);
    world_.on_ended(stage);
  }

  const Instant next_tick = roles_.next_tick();
  const Instant due = next_tick == kNever ? kNever : std::max(next_tick - clock_offset_, world_.agenda.now());
  if (due >= tick_at_) return;
  tick_at_ = due;
  world_.agenda.at(due, [this] {
    if (tick_at_ != world_.agenda.now()) return;
    tick_at_ = kNever;
    act([](JobRoles& roles, Instant now) { roles.tick(now); });
  });
}

void Node::perform(StageId stage, effect::Pin& pin) {
  outputs_[stage] = std::make_shared<Output>(Output{.at_owner = NodeId{pin.brief.owner} == model_.self.id});
  const TaskRange range = world_.tasks_of(model_, pin.brief);
  outputs_[stage]->first_task = range.first;
  const auto tasks = std::span(model_.tasks).subspan(range.first, range.count);
  event::Pinned pinned{++snapshot_, {tasks.begin(), tasks.end()}};
  if (pin.brief.job != 0) {
    const auto warm = warm_.try_emplace(name_of_job(pin.brief), std::make_shared<Borrowed>()).first;
    outputs_[stage]->borrowed = warm->second;
    pinned.contents = model_.tasks.empty() ? 0 : model_.first_task + 1;
  }
  world_.agenda.at({}, answer_if_open(stage, std::move(pinned)));
}

void Node::perform(StageId stage, effect::RunOwn& own) {
  start_run(stage, own.run, name_of(stage, own.task), model_.tasks[outputs_.at(stage)->first_task + own.task].bytes,
            own.apart);
}

void Node::perform(StageId stage, effect::RunBorrowed& borrowed) {
  const std::shared_ptr<Borrowed>& kept = outputs_.at(stage)->borrowed;
  if (borrowed.copy_of && !(kept && kept->contains(borrowed.moved))) {
    const event::Ran ran{.run = borrowed.run, .error = Error{Errc::conflict}};
    return world_.agenda.at({}, [=, this] { answer(stage, ran); });
  }
  const Bytes input = borrowed.copy_of ? kept->at(borrowed.moved) : borrowed.splits.at(0).columns.at(0).blob;
  if (kept) (*kept)[borrowed.moved] = input;
  std::vector<InputLabel> labels;
  append_from(input, labels);
  start_run(stage, borrowed.run, labels.at(0).name, labels.at(0).bytes, true);
}

void Node::start_run(StageId stage, RunId run, TaskName name, std::uint64_t bytes, bool apart) {
  const Instant start = world_.agenda.now();
  const std::size_t entry = world_.timeline.runs.size();
  world_.timeline.runs.push_back({{name, place(), seconds_at(start)}});
  running_[run] = entry;
  world_.compute(model_, run, static_cast<double>(bytes), [=, this, open = std::weak_ptr(outputs_.at(stage))] {
    if (running_.erase(run) == 0) return;
    const Instant end = world_.agenda.now();
    world_.timeline.runs[entry].end = seconds_at(end);
    event::Ran ran{.run = run, .took = std::max(end - start, Duration(1))};
    world_.on_ran(ran);
    if (const auto output = open.lock(); output && !ran.error) {
      if (output->combined.empty() && output->apart.empty()) {
        ran.output_growth = static_cast<std::uint64_t>(model_.partial_bytes);
      }
      apart ? void(output->apart[run] = entry) : output->combined.push_back(entry);
    }
    answer(stage, ran);
  });
}

void Node::perform(StageId stage, effect::Settle& settle) {
  Output& output = *outputs_.at(stage);
  const auto entry = output.apart.extract(settle.run);
  if (settle.keep) output.combined.push_back(entry.mapped());
}

void Node::perform(StageId stage, effect::Cancel& cancel) {
  const auto entry = running_.extract(cancel.run);
  if (!entry) return;
  world_.stop_computing(model_, cancel.run);
  world_.timeline.runs[entry.mapped()].end = world_.agenda.seconds();
  const event::Ran ran{.run = cancel.run, .error = Error{Errc::cancelled}};
  world_.agenda.at({}, [=, this] { answer(stage, ran); });
}

void Node::perform(StageId stage, effect::Unship& unship) {
  if (!world_.cancel_input(name_of(stage, unship.attempt.task()), unship.taker)) return;
  world_.agenda.at({}, answer_if_open(stage, event::Shipped{unship.taker, unship.attempt}));
}

void Node::perform(StageId stage, effect::Ship& ship) {
  const InputLabel label{name_of(stage, ship.input.attempt.task()), ship.input.bytes};
  const event::Shipped shipped{ship.taker, ship.input.attempt};
  const auto bytes = static_cast<double>(ship.input.kept ? kControlMessageBytes : label.bytes);
  ship.input.splits = {{.columns = {{.blob = to_bytes(std::span(&label, 1))}}}};
  world_.send_bulk(model_.self.id, {ship.taker, {stage, std::move(ship.input)}}, bytes, answer_if_open(stage, shipped));
}

void Node::perform(StageId stage, effect::Merge& merge) {
  for (const Bytes& piece : merge.pieces) append_from(piece, outputs_.at(stage)->partials[merge.wave]);
  world_.agenda.at({}, answer_if_open(stage, event::Merged{merge.wave}));
}

// Every partial has the same keys, so merged ones are no larger than one. Encoding goes at the speed of a task.
void Node::perform(StageId stage, effect::Drain& drain) {
  Output& output = *outputs_.at(stage);
  std::vector<TaskOutput>& outputs = output.partials[drain.wave];
  if (drain.wave == kOwnOutput) {
    for (const std::size_t entry : std::exchange(output.combined, {})) {
      world_.timeline.runs[entry].counted = true;
      outputs.push_back({world_.timeline.runs[entry].name});
    }
  }
  const auto bytes = static_cast<std::uint64_t>(outputs.empty() ? 0 : model_.partial_bytes);
  const double encoded = output.at_owner ? 0 : static_cast<double>(bytes);
  const Instant now = world_.agenda.now();
  const Instant end = std::max(now, instant_at(model_.speed.end_of(encoded, seconds_at(now))));
  world_.agenda.at(end, answer_if_open(stage, event::Drained{drain.wave, bytes, end - now, KeySample({1})}));
}

void Node::perform(StageId stage, effect::Send& send) {
  const std::vector<TaskOutput> outputs = std::exchange(outputs_.at(stage)->partials[send.wave], {});
  const auto sent = std::make_shared<event::Sent>(event::Sent{send.wave});
  const Action settled = [=, this, count = std::make_shared<std::uint32_t>(),
                          open = std::weak_ptr(outputs_.at(stage))] {
    if (++*count == sent->messages && !open.expired()) answer(stage, *sent);
  };
  for (std::size_t target = 0; target < send.targets.size(); ++target) {
    const NodeId to{send.targets[target].node()};
    const PartSet parts = send.targets[target].parts() & send.head.coverages.at(0).parts;
    const double bytes = outputs.empty() ? 0 : model_.partial_bytes * std::popcount(parts) / kKeyParts;
    const std::vector<Bytes> pieces = cut_into_pieces(outputs, parts, bytes);
    for (wire::PartialT& partial : partial_messages(send, target, pieces)) {
      ++sent->messages;
      JobMessage message{stage, std::move(partial)};
      if (to != model_.self.id) {
        world_.send_bulk(model_.self.id, {to, std::move(message)}, bytes / static_cast<double>(pieces.size()), settled);
        continue;
      }
      world_.agenda.at({}, [=, this] { receive(to, message); });
      world_.agenda.at({}, settled);
    }
  }
}

void Node::perform(StageId stage, effect::Release& /*release*/) { outputs_.erase(stage); }

}  // namespace gridfold::sim
