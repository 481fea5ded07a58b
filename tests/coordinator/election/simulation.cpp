#include "tests/coordinator/election/simulation.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace gridfold::election {

using namespace std::chrono_literals;

Simulation::Simulation(std::uint32_t seed, sim::Agenda* shared)
    : random_(seed), agenda_(shared != nullptr ? *shared : own_agenda_) {
  const NodeId founder{1};
  nodes_[founder].disk = {founder, {}, {.members = {{founder, {"founder"}}}, .voters = {founder}}};
  restart(founder);
}

void Simulation::run(Duration span) {
  bool over = false;
  agenda_.at(agenda_.now() + span, [&over] { over = true; });
  while (!over) agenda_.step();
}

Duration Simulation::run_until(const std::function<bool()>& done, Duration limit) {
  const Instant start = agenda_.now();
  while (!done()) {
    if (!agenda_.step() || agenda_.now() > start + limit) FAIL("not within ", to_seconds(limit), " s");
  }
  return agenda_.now() - start;
}

void Simulation::grow_to(std::size_t members) {
  while (nodes_.size() < members) {
    run_until([&] { return some_leader().has_value(); }, 60s);
    const std::size_t before = nodes_.size();
    join();
    run_until([&] { return nodes_.size() > before; }, 60s);
  }
  run(2s + 20 * weather.delay);
  run_until([&] { return agreed_leader() != NodeId{}; }, 60s);
}

void Simulation::on_leader(const std::function<Effects(Election&, Instant)>& call) {
  if (const auto leader = some_leader()) on_node(*leader, call);
}

void Simulation::join() {
  on_leader([this](Election& election, Instant now) {
    if (election.record().members.size() >= most_members) return Effects{};
    const NodeId id{raw(election.record().members.rbegin()->first) + 1};
    return election.propose(now, {.put = {.members = {{id, {std::to_string(++names_)}}}}});
  });
}

void Simulation::define_table() {
  on_leader([this](Election& election, Instant now) {
    return election.propose(now, {.put = {.tables = {{std::to_string(++names_), {}}}}});
  });
}

void Simulation::dismiss(NodeId voter) {
  on_leader([voter](Election& election, Instant now) { return election.dismiss(now, voter); });
}

void Simulation::hand_over(NodeId heir) {
  on_leader([heir](Election& election, Instant now) { return election.hand_over(now, heir); });
}

void Simulation::on_node(NodeId node, const std::function<Effects(Election&, Instant)>& call) {
  carry_out(node, call(*nodes_.at(node).live, clock(node)));
}

void Simulation::restore(NodeId node, MemberState backup) {
  crash(node);
  backup.vote.abstains = true;
  nodes_.at(node).disk = std::move(backup);
  restart(node);
}

void Simulation::crash(NodeId node) {
  nodes_.at(node).live.reset();
  if (watcher.on_crash) watcher.on_crash(node);
}

void Simulation::restart(NodeId node) {
  Node& state = nodes_.at(node);
  if (state.live) return;
  state.clock_offset = 1min + 1s * draw(7200) - agenda_.now().time_since_epoch();
  state.live = std::make_unique<Election>(node, state.disk.vote, state.disk.record, clock(node), draw(~0U));
  schedule_tick(node);
  if (watcher.on_start) watcher.on_start(node);
}

void Simulation::freeze(NodeId node, Duration span) { nodes_.at(node).thaws = agenda_.now() + span; }

void Simulation::step_clock(NodeId node, Duration step) {
  nodes_.at(node).clock_offset += step;
  schedule_tick(node);
}

bool Simulation::carries(NodeId from, NodeId to) const {
  const auto is_awake = [this](NodeId node) {
    return nodes_.contains(node) && nodes_.at(node).live && !is_frozen(node);
  };
  return is_awake(from) && is_awake(to) && !weather.cuts.contains({from, to}) && at(to).record().members.contains(from);
}

void Simulation::isolate(NodeId node) {
  for (const NodeId other : nodes()) weather.cuts.insert({{node, other}, {other, node}});
}

std::vector<NodeId> Simulation::nodes() const {
  std::vector<NodeId> ids;
  ids.reserve(nodes_.size());
  for (const auto& [id, node] : nodes_) ids.push_back(id);
  return ids;
}

std::optional<NodeId> Simulation::some_leader() {
  std::vector<NodeId> leaders;
  for (const auto& [id, node] : nodes_) {
    if (node.live && node.live->leads() && !is_frozen(id)) leaders.push_back(id);
  }
  return leaders.empty() ? std::nullopt : std::optional(leaders[draw(leaders.size())]);
}

NodeId Simulation::agreed_leader() const {
  if (leaders_.empty()) return {};
  const NodeId leader = leaders_.rbegin()->second;
  if (!nodes_.at(leader).live) return {};
  for (const auto& [id, node] : nodes_) {
    if (node.live && (node.live->leader() != leader || node.live->record().stamp != at(leader).committed())) return {};
  }
  return leader;
}

void Simulation::check_nothing_committed_was_lost() const {
  Record safe;
  for (const auto& [stamp, record] : stored_) {
    if (epoch_of(stamp.term) != epoch_of(safe.stamp.term)) safe = {};
    const auto member_order = [](const auto& a, const auto& b) {
      return std::tie(a.first, a.second.name) < std::tie(b.first, b.second.name);
    };
    const bool keeps_all = std::ranges::includes(record.members, safe.members, member_order) &&
                           std::ranges::includes(record.tables, safe.tables);
    if (!keeps_all) FAIL("a committed change is lost");
    if (committed_.contains(stamp)) safe = record;
  }
}

void Simulation::schedule_tick(NodeId node) {
  Node& state = nodes_.at(node);
  if (!state.live || state.live->next_tick() == kNever) return;
  const Instant due = std::max({state.live->next_tick() - state.clock_offset, state.thaws, agenda_.now()});
  if (due >= state.tick_at) return;
  state.tick_at = due;
  agenda_.at(due, [this, node] {
    Instant& tick_at = nodes_.at(node).tick_at;
    if (tick_at != agenda_.now()) return;
    tick_at = kNever;
    tick_if_due(node);
    schedule_tick(node);
  });
}

void Simulation::tick_if_due(NodeId node) {
  Election* election = nodes_.at(node).live.get();
  if (election == nullptr || is_frozen(node) || election->next_tick() > clock(node)) return;
  carry_out(node, election->tick(clock(node)));
}

void Simulation::deliver(const Packet& packet) {
  const NodeId to = packet.envelope.to;
  const auto found = nodes_.find(to);
  if (found == nodes_.end() || !found->second.live || weather.cuts.contains({packet.from, to})) return;
  Node& node = found->second;
  if (is_frozen(to)) return agenda_.at(node.thaws, [this, packet] { deliver(packet); });
  tick_if_due(to);
  if (!node.live || !node.live->record().members.contains(packet.from)) return;  // An unknown key cannot connect.
  if (watcher.on_heard) watcher.on_heard(packet.from, to);
  carry_out(to, node.live->receive(clock(to), packet.from, packet.envelope.message));
}

void Simulation::carry_out(NodeId node, const Effects& effects) {
  const Term term_before = nodes_.at(node).disk.vote.term;
  const bool torn = effects.store && draw(100) < weather.torn_store_percent;
  if (torn && draw(2) == 0) return crash(node);
  if (effects.store) nodes_.at(node).disk = {node, at(node).vote(), at(node).record()};
  watch(node, effects.store);
  if (torn) return crash(node);
  for (const Envelope& envelope : effects.send) {
    if (envelope.message.term < term_before) FAIL("a message hides its sender's term");
    if (on_send) on_send(envelope);
    if (draw(100) >= weather.lost_percent) post(node, envelope);
    if (draw(100) < weather.repeated_percent) post(node, envelope);
  }
  schedule_tick(node);
  if (watcher.on_step) watcher.on_step(node);
}

void Simulation::watch(NodeId node, bool stored) {
  const Election& election = at(node);
  const Record& record = election.record();
  const MemberState& disk = nodes_.at(node).disk;
  if (disk.vote != election.vote() || disk.record.stamp != record.stamp) FAIL("a change was not stored");
  if (stored && stored_.try_emplace(record.stamp, record).first->second != record) FAIL("one stamp, two records");
  if (!election.leads()) return;
  if (leaders_.try_emplace(election.vote().term, node).first->second != node) FAIL("two leaders in one term");
  if (election.committed() != RecordStamp{} && committed_.insert(election.committed()).second) check_commit(election);
}

// A member starts once its join is committed.
void Simulation::check_commit(const Election& leader) {
  const Record& record = stored_.at(leader.committed());
  const auto is_on_a_majority = [&](const Record& of) {
    const auto holds = [&](NodeId voter) {
      return disk(voter).record.stamp >= record.stamp || disk(voter).vote.abstains;
    };
    return of.is_majority(static_cast<std::size_t>(std::ranges::count_if(of.voters, holds)));
  };
  if (!is_on_a_majority(record) && !is_on_a_majority(leader.record())) FAIL("a commit is not on a majority's disks");
  for (const auto& [id, member] : record.members) {
    if (nodes_.try_emplace(id, Node{{id, {record.stamp.term}, record}}).second) restart(id);
  }
}

void Simulation::post(NodeId from, const Envelope& envelope) {
  const Instant arrival = agenda_.now() + weather.delay + weather.jitter * draw(1000) / 1000;
  agenda_.at(arrival, [this, packet = Packet{from, envelope}] { deliver(packet); });
}

}  // namespace gridfold::election
