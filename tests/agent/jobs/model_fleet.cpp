#include "tests/agent/jobs/model_fleet.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr Duration kLongestStage = 1h;

void add_keys(Keys& keys, sim::TaskOutput output) {
  for (std::uint32_t part = 0; part < kKeyParts; ++part) {
    if ((output.parts >> part & 1) != 0) keys.insert((output.name.holder * 1000 + output.name.task) * kKeyParts + part);
  }
}

}  // namespace

ModelFleet::ModelFleet(const std::vector<ModelNode>& nodes, std::uint32_t seed) : random_(seed) {
  for (const ModelNode& model : nodes) {
    const NodeId id{static_cast<std::uint32_t>(nodes_.size() + 1)};
    fleet_.members.push_back({id, fmt::format("n{}", raw(id))});
    Node& node = nodes_[id] = {.model = model};
    node.vitals = {.slots = model.slots, .calibrated = {model.slots * 1e6 / to_seconds(model.task_time)}};
    node.simulated = {.self = fleet_.members.back(),
                      .slots = model.slots,
                      .speed = {1e6 / to_seconds(model.task_time)},
                      .tasks = std::vector(model.tasks, TaskSize{kMegabyte, 10})};
    begin_life(node);
  }
  elect(1);
}

ModelOutcome ModelFleet::run(std::uint32_t owner, StageOrder order) {
  order.id = StageId{random_()};
  order.brief.kind = "model";
  if (order.brief.timeout_ms == 0) order.brief.timeout_ms = 30'000;
  for (auto& [id, node] : nodes_) node.simulated.partial_bytes = partial_bytes;
  merged.clear();
  ending.reset();
  const Instant submitted = agenda.now();
  const auto step = [&] { return agenda.now() < submitted + kLongestStage && agenda.step(); };
  on_node(NodeId{owner}, {}, [&](JobRoles& roles, Instant now) { roles.owner().submit(order, now); });
  while (!ending && step()) {
  }
  if (!ending) FAIL("the stage never ended");
  ModelOutcome outcome{*ending, {}, agenda.now() - submitted};
  for (const sim::TaskOutput& output : merged) add_keys(outcome.merged, output);
  while (step()) {
  }
  return outcome;
}

void ModelFleet::after(Duration delay, sim::Action action) { agenda.at(agenda.now() + delay, std::move(action)); }

void ModelFleet::elect(std::uint32_t node) {
  fleet_.coordinator = NodeId{node};
  fleet_.term = Term{raw(fleet_.term) + 1};
  announce();
}

// The coordinator knows first, as in a real election.
void ModelFleet::announce() {
  for (const auto& [id, node] : nodes_) {
    const Duration delay = id == fleet_.coordinator ? Duration() : link(*fleet_.coordinator, id).round_trip / 2;
    on_node(id, delay, [this](JobRoles& roles, Instant now) { roles.set_fleet(fleet_, *this, now); });
  }
}

void ModelFleet::freeze(std::uint32_t node) { nodes_.at(NodeId{node}).lives.back().stop(); }

void ModelFleet::kill(std::uint32_t node) {
  freeze(node);
  after(1s, [this, &killed = nodes_.at(NodeId{node})] {
    killed.declared_down = killed.lives.back().is_stopped();
    announce();
  });
}

void ModelFleet::restart(std::uint32_t node) {
  freeze(node);
  Node& restarted = nodes_.at(NodeId{node});
  begin_life(restarted);
  restarted.declared_down = false;
  elect(raw(*fleet_.coordinator));
  break_link(node, raw(*fleet_.coordinator));
}

void ModelFleet::break_link(std::uint32_t a, std::uint32_t b) {
  if (a == b) return;
  ++link_breaks_[{NodeId{a}, NodeId{b}}];
  on_node(NodeId{a}, {}, [b](JobRoles& roles, Instant now) { roles.on_lost(NodeId{b}, now); });
  on_node(NodeId{b}, {}, [a](JobRoles& roles, Instant now) { roles.on_lost(NodeId{a}, now); });
}

Keys ModelFleet::all_tasks(const std::vector<MissingNode>& without) const {
  Keys keys;
  for (const NamedNode& member : fleet_.members) {
    if (std::ranges::count(without, member.id, &MissingNode::id) > 0) continue;
    for (std::uint32_t task = 0; task < nodes_.at(member.id).model.tasks; ++task)
      add_keys(keys, {{raw(member.id) - 1, task}});
  }
  return keys;
}

std::size_t ModelFleet::open_stages() const {
  std::size_t open = 0;
  for (const auto& [id, node] : nodes_) open += node.lives.back().open_stages();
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

void ModelFleet::on_node(NodeId node, Duration delay, std::function<void(JobRoles&, Instant)> action) {
  after(delay, [&life = nodes_.at(node).lives.back(), action = std::move(action)] { life.act(action); });
}

// Gives the time until the message arrives.
Duration ModelFleet::send(NodeId from, const JobEnvelope& envelope, Duration wait) {
  const NodeId to = envelope.to;
  const Duration delay = wait + link(from, to).round_trip / 2;
  const Bytes bytes = encode_job_message(envelope.message);
  on_node(to, delay, [=, this, breaks = link_breaks_[{from, to}]](JobRoles& roles, Instant now) {
    if (link_breaks_[{from, to}] == breaks) roles.receive(from, must(decode_job_message(bytes)), now);
  });
  return delay;
}

// Bulk messages queue on both links, and the others pass them.
void ModelFleet::send_bulk(NodeId from, JobEnvelope envelope, double bytes, sim::Action on_receipt) {
  bulk_bytes_sent += bytes;
  const auto pass = [&](Instant& free, NodeId node) {
    return free = std::max(free, agenda.now()) + from_seconds(bytes / 1e6 / nodes_.at(node).model.mb_s);
  };
  const NodeId to = envelope.to;
  const Instant through = std::max(pass(nodes_.at(from).uplink_free, from), pass(nodes_.at(to).downlink_free, to));
  const Duration delay = send(from, envelope, through - agenda.now());
  if (on_receipt) after(delay, std::move(on_receipt));
}

void ModelFleet::on_ran(event::Ran& ran) {
  ran.crowded = happens(crowding_odds);
  if (happens(task_failure_odds)) ran.error = Error{Errc::io, "a read failed"};
}

}  // namespace gridfold::test
