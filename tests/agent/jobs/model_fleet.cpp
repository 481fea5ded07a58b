#include "tests/agent/jobs/model_fleet.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "agent/worker/partial_messages.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr Duration kLongestStage = 1h;

std::uint32_t task_name(NodeId holder, std::uint32_t task) { return raw(holder) * 1000 + task; }

void add_keys(std::vector<std::uint32_t>& keys, ByteView piece) {
  if (piece.empty()) return;
  keys.resize(keys.size() + piece.size() / sizeof(keys[0]));
  std::memcpy(reinterpret_cast<char*>(keys.data() + keys.size()) - piece.size(), piece.data(), piece.size());
}

}  // namespace

ModelFleet::ModelFleet(const std::vector<ModelNode>& nodes, std::uint32_t seed) : random_(seed) {
  for (const ModelNode& model : nodes) {
    const NodeId id{static_cast<std::uint32_t>(nodes_.size() + 1)};
    fleet_.members.push_back({id, fmt::format("n{}", raw(id))});
    Node& node = nodes_[id] = {.model = model};
    node.vitals = {.slots = model.slots, .calibrated = {model.slots * 1e6 / to_seconds(model.task_time)}};
    node.roles = std::make_unique<JobRoles>(fleet_.members.back(), model.slots);
  }
  elect(1);
}

ModelOutcome ModelFleet::run(std::uint32_t owner, StageOrder order) {
  order.id = StageId{random_()};
  order.brief.kind = "model";
  if (order.brief.timeout_ms == 0) order.brief.timeout_ms = 30'000;
  merged_.clear();
  outcome_.reset();
  submitted_ = now_;
  on_node(NodeId{owner}, {}, [&](JobRoles& roles) { roles.owner().submit(order, now_); });
  while (!agenda_.empty() && now_ < submitted_ + kLongestStage) {
    auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
  }
  REQUIRE_MESSAGE(outcome_.has_value(), "the stage never ended");
  return *outcome_;
}

void ModelFleet::after(Duration delay, std::function<void()> action) {
  agenda_.emplace(now_ + delay, std::move(action));
}

void ModelFleet::elect(std::uint32_t node) {
  fleet_.coordinator = NodeId{node};
  fleet_.term = Term{raw(fleet_.term) + 1};
  announce();
}

// The coordinator knows first, as in a real election.
void ModelFleet::announce() {
  for (const auto& [id, node] : nodes_) {
    const Duration delay = id == fleet_.coordinator ? Duration() : link(*fleet_.coordinator, id).round_trip / 2;
    on_node(id, delay, [this](JobRoles& roles) { roles.set_fleet(fleet_, *this, now_); });
  }
}

void ModelFleet::freeze(std::uint32_t node) {
  Node& stopped = nodes_.at(NodeId{node});
  stopped.roles.reset();
  stopped.outputs.clear();
  stopped.tick_at = kNever;
  ++stopped.life;
}

void ModelFleet::kill(std::uint32_t node) {
  freeze(node);
  after(1s, [this, &killed = nodes_.at(NodeId{node})] {
    killed.declared_down = !killed.roles;
    announce();
  });
}

void ModelFleet::restart(std::uint32_t node) {
  freeze(node);
  Node& restarted = nodes_.at(NodeId{node});
  restarted.roles = std::make_unique<JobRoles>(fleet_.members[node - 1], restarted.model.slots);
  restarted.declared_down = false;
  elect(raw(*fleet_.coordinator));
  break_link(node, raw(*fleet_.coordinator));
}

void ModelFleet::break_link(std::uint32_t a, std::uint32_t b) {
  if (a == b) return;
  ++link_breaks_[{NodeId{a}, NodeId{b}}];
  on_node(NodeId{a}, {}, [this, b](JobRoles& roles) { roles.on_lost(NodeId{b}, now_); });
  on_node(NodeId{b}, {}, [this, a](JobRoles& roles) { roles.on_lost(NodeId{a}, now_); });
}

std::multiset<std::uint32_t> ModelFleet::all_tasks(const std::vector<std::string>& without) const {
  std::multiset<std::uint32_t> names;
  for (const NamedNode& member : fleet_.members) {
    if (std::ranges::count(without, member.name) > 0) continue;
    for (std::uint32_t task = 0; task < nodes_.at(member.id).model.tasks; ++task) {
      for (std::uint32_t part = 0; part < kKeyParts; ++part)
        names.insert(task_name(member.id, task) * kKeyParts + part);
    }
  }
  return names;
}

std::size_t ModelFleet::open_stages() const {
  std::size_t open = 0;
  for (const auto& [id, node] : nodes_) open += node.outputs.size();
  return open;
}

LinkEstimate ModelFleet::link(NodeId from, NodeId to) const {
  const ModelNode& a = nodes_.at(from).model;
  const ModelNode& b = nodes_.at(to).model;
  return {2 * (a.delay + b.delay), {std::min(a.mb_s, b.mb_s) * 1e6}};
}

AccessRates ModelFleet::access(NodeId node) const {
  const BytesPerSecond rate{nodes_.at(node).model.mb_s * 1e6};
  return {rate, rate};
}

void ModelFleet::on_node(NodeId node, Duration delay, std::function<void(JobRoles&)> action) {
  after(delay, [this, node, action = std::move(action), life = nodes_.at(node).life] {
    if (nodes_.at(node).life != life || !nodes_.at(node).roles) return;
    action(*nodes_.at(node).roles);
    settle(node);
  });
}

void ModelFleet::answer(NodeId node, StageId stage, Duration delay, const WorkerEvent& event) {
  on_node(node, delay, [=, this](JobRoles& roles) { roles.worker().handle(stage, event, now_); });
}

// Gives the time until the message arrives. Bulk messages queue on both links, and the others pass them.
Duration ModelFleet::send(NodeId from, const JobEnvelope& envelope, double bulk_bytes) {
  const NodeId to = envelope.to;
  const Bytes bytes = encode_job_message(envelope.message);
  Duration delay = to != from ? link(from, to).round_trip / 2 : Duration();
  if (to != from && bulk_bytes > 0) {
    const auto pass = [&](Instant& free, NodeId node) {
      return free = std::max(free, now_) + from_seconds(bulk_bytes / 1e6 / nodes_.at(node).model.mb_s);
    };
    delay += std::max(pass(nodes_.at(from).uplink_free, from), pass(nodes_.at(to).downlink_free, to)) - now_;
  }
  on_node(to, delay, [=, this, breaks = link_breaks_[{from, to}]](JobRoles& roles) {
    if (link_breaks_[{from, to}] == breaks) roles.receive(from, must(decode_job_message(bytes)), now_);
  });
  return delay;
}

void ModelFleet::settle(NodeId node) {
  Node& state = nodes_.at(node);
  JobOutput output = state.roles->take_output(now_);
  for (const JobEnvelope& envelope : output.messages) send(node, envelope);
  for (WorkerEffect& effect : output.effects) perform(node, effect);
  for (const auto& [stage, piece] : output.pieces) {
    std::vector<std::uint32_t> keys;
    add_keys(keys, piece);
    merged_.insert(keys.begin(), keys.end());
  }
  for (const auto& [stage, ending] : output.endings) outcome_ = {ending, merged_, now_ - submitted_};

  const Instant due = std::max(state.roles->next_tick(), now_);
  if (due >= state.tick_at) return;
  state.tick_at = due;
  on_node(node, due - now_, [this, &state](JobRoles& roles) {
    if (state.tick_at <= now_) state.tick_at = kNever;
    roles.tick(now_);
  });
}

void ModelFleet::perform(NodeId node, WorkerEffect& effect) {
  Node& state = nodes_.at(node);
  const StageId stage = effect.stage;
  if (std::holds_alternative<effect::Pin>(effect.what)) {
    state.outputs[stage] = {};
    answer(node, stage, {}, event::Pinned{random_(), std::vector(state.model.tasks, TaskSize{kMegabyte, 10})});
  } else if (const auto* own = std::get_if<effect::RunOwn>(&effect.what)) {
    run_task(node, stage, own->run, task_name(node, own->task), false);
  } else if (const auto* borrowed = std::get_if<effect::RunBorrowed>(&effect.what)) {
    run_task(node, stage, borrowed->run, borrowed->splits.at(0).rows, true);
  } else if (const auto* verdict = std::get_if<effect::Settle>(&effect.what)) {
    Output& output = state.outputs.at(stage);
    if (verdict->keep) output.combined.push_back(output.apart.at(verdict->run));
  } else if (auto* ship = std::get_if<effect::Ship>(&effect.what)) {
    ship->input.splits = {{.rows = task_name(node, ship->input.attempt.task())}};
    answer(node, stage, send(node, {ship->taker, {stage, ship->input}}, 1e6),
           event::Shipped{ship->taker, ship->input.attempt});
  } else if (const auto* merge = std::get_if<effect::Merge>(&effect.what)) {
    for (const Bytes& piece : merge->pieces) add_keys(state.outputs.at(stage).drained[merge->wave], piece);
    answer(node, stage, 1ms, event::Merged{merge->wave});
  } else if (const auto* draining = std::get_if<effect::Drain>(&effect.what)) {
    drain(node, stage, draining->wave);
  } else if (const auto* leaving = std::get_if<effect::Send>(&effect.what)) {
    send_partial(node, stage, *leaving);
  } else {
    state.outputs.erase(stage);
  }
}

void ModelFleet::run_task(NodeId node, StageId stage, RunId run, std::uint32_t name, bool apart) {
  Node& state = nodes_.at(node);
  event::Ran ran{.run = run, .took = state.model.task_time, .crowded = happens(crowding_odds)};
  if (happens(task_failure_odds)) {
    ran.error = Error{Errc::io, "a read failed"};
  } else if (apart) {
    state.outputs.at(stage).apart[run] = name;
  } else {
    state.outputs.at(stage).combined.push_back(name);
  }
  answer(node, stage, ran.took, ran);
}

void ModelFleet::drain(NodeId node, StageId stage, Wave wave) {
  Output& output = nodes_.at(node).outputs.at(stage);
  std::vector<std::uint32_t>& keys = output.drained[wave];
  if (wave == kOwnOutput) {
    for (const std::uint32_t name : std::exchange(output.combined, {})) {
      for (std::uint32_t part = 0; part < kKeyParts; ++part) keys.push_back(name * kKeyParts + part);
    }
  }
  const auto bytes = static_cast<std::uint64_t>(keys.empty() ? 0 : partial_bytes);
  answer(node, stage, {}, event::Drained{wave, bytes, 1us * (1 + bytes / 20), KeySample({1, 2, 3})});
}

// In two pieces, so that a partial can be cut short.
void ModelFleet::send_partial(NodeId node, StageId stage, const effect::Send& leaving) {
  const auto keys = std::exchange(nodes_.at(node).outputs.at(stage).drained[leaving.wave], {});
  event::Sent sent{leaving.wave};
  Duration delay{};
  for (std::size_t target = 0; target < leaving.targets.size(); ++target) {
    std::vector<Bytes> pieces(2);
    for (const std::uint32_t& key : keys) {
      if ((leaving.targets[target].parts() >> key % kKeyParts & 1) == 0) continue;
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(&key);
      Bytes& piece = pieces[key / kKeyParts % 2];
      piece.insert(piece.end(), bytes, bytes + sizeof(key));
    }
    const PartSet parts = leaving.targets[target].parts() & leaving.head.coverages[0].parts;
    const double piece_bytes = keys.empty() ? 100 : partial_bytes / 2 * std::popcount(parts) / kKeyParts;
    for (wire::PartialT& partial : partial_messages(leaving, target, pieces)) {
      const NodeId to{leaving.targets[target].node()};
      delay = std::max(delay, send(node, {to, {stage, std::move(partial)}}, piece_bytes));
      ++sent.messages;
    }
  }
  answer(node, stage, delay, sent);
}

}  // namespace gridfold::test
