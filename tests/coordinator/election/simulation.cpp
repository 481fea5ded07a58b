#include "tests/coordinator/election/simulation.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace gridfold::election {

using namespace std::chrono_literals;

Simulation::Simulation(std::uint32_t seed) : random_(seed) {
  const NodeId founder{1};
  nodes_[founder].disk = {founder, {}, {.members = {{founder, {"founder"}}}, .voters = {founder}}};
  restart(founder);
}

void Simulation::run(Duration span) {
  const Instant end = now_ + span;
  while (step(end)) {
  }
}

Duration Simulation::run_until(const std::function<bool()>& done, Duration limit) {
  const Instant start = now_;
  while (!done()) {
    if (!step(start + limit)) FAIL("not within ", to_seconds(limit), " s");
  }
  return now_ - start;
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

void Simulation::join() {
  const auto leader = some_leader();
  if (!leader) return;
  Election& election = *nodes_.at(*leader).live;
  const NodeId id{raw(election.record().members.rbegin()->first) + 1};
  const Effects effects = election.propose(now_, {.put = {.members = {{id, {std::to_string(++names_)}}}}});
  joins_.push_back({*leader, {id, {election.vote().term}, election.record()}});
  carry_out(*leader, effects);
}

void Simulation::define_table() {
  const auto leader = some_leader();
  if (!leader) return;
  carry_out(*leader, nodes_.at(*leader).live->propose(now_, {.put = {.tables = {{std::to_string(++names_), {}}}}}));
}

void Simulation::crash(NodeId node) { nodes_.at(node).live.reset(); }

void Simulation::restart(NodeId node) {
  Node& state = nodes_.at(node);
  if (!state.live) state.live = std::make_unique<Election>(node, state.disk.vote, state.disk.record, now_, draw(~0U));
}

void Simulation::freeze(NodeId node, Duration span) { nodes_.at(node).thaws = now_ + span; }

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
    if (node.live && node.live->leads() && node.thaws <= now_) leaders.push_back(id);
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
    const auto member_order = [](const auto& a, const auto& b) {
      return std::tie(a.first, a.second.name) < std::tie(b.first, b.second.name);
    };
    REQUIRE(std::ranges::includes(record.members, safe.members, member_order));
    REQUIRE(std::ranges::includes(record.tables, safe.tables));
    if (committed_.contains(stamp)) safe = record;
  }
}

bool Simulation::step(Instant end) {
  std::pair<Instant, NodeId> tick{kNever, {}};
  for (const auto& [id, node] : nodes_) {
    if (!node.live) continue;
    const Instant due = std::max(node.live->next_tick(), node.thaws);
    if (due < tick.first) tick = {due, id};
  }
  const Instant arrival = in_flight_.empty() ? kNever : in_flight_.begin()->first;
  now_ = std::max(now_, std::min({tick.first, arrival, end}));
  if (now_ >= end) return false;
  if (tick.first <= arrival) {
    carry_out(tick.second, nodes_.at(tick.second).live->tick(now_));
  } else {
    deliver(in_flight_.extract(in_flight_.begin()).mapped());
  }
  return true;
}

void Simulation::deliver(const Packet& packet) {
  const NodeId to = packet.envelope.to;
  const auto found = nodes_.find(to);
  if (found == nodes_.end() || !found->second.live || weather.cuts.contains({packet.from, to})) return;
  Node& node = found->second;
  if (node.thaws > now_) {
    in_flight_.emplace(node.thaws, packet);
  } else if (node.live->record().members.contains(packet.from)) {  // An unknown key cannot connect.
    carry_out(to, node.live->receive(now_, packet.from, packet.envelope.message));
  }
}

void Simulation::carry_out(NodeId node, const Effects& effects) {
  const bool torn = effects.store && draw(100) < weather.torn_store_percent;
  if (torn && draw(2) == 0) return crash(node);
  if (effects.store) nodes_.at(node).disk = {node, at(node).vote(), at(node).record()};
  watch(node, effects.store);
  if (torn) return crash(node);
  for (const Envelope& envelope : effects.send) {
    if (on_send) on_send(envelope);
    if (draw(100) >= weather.lost_percent) post(node, envelope);
    if (draw(100) < weather.repeated_percent) post(node, envelope);
  }
}

void Simulation::watch(NodeId node, bool stored) {
  const Election& election = at(node);
  const Record& record = election.record();
  const MemberState& disk = nodes_.at(node).disk;
  if (disk.vote != election.vote() || disk.record.stamp != record.stamp) FAIL("a change was not stored");
  if (stored && stored_.try_emplace(record.stamp, record).first->second != record) FAIL("one stamp, two records");
  if (!election.leads()) return;
  if (leaders_.try_emplace(election.vote().term, node).first->second != node) FAIL("two leaders in one term");
  committed_.insert(election.committed());
  std::erase_if(joins_, [&](const Join& join) {
    const RecordStamp stamp = join.state.record.stamp;
    if (join.leader != node || election.committed().term != stamp.term || election.committed() < stamp) return false;
    if (!nodes_.try_emplace(join.state.self, Node{join.state}).second) FAIL("one id, two nodes");
    restart(join.state.self);
    return true;
  });
}

void Simulation::post(NodeId from, const Envelope& envelope) {
  in_flight_.emplace(now_ + weather.delay + weather.jitter * draw(1000) / 1000, Packet{from, envelope});
}

}  // namespace gridfold::election
