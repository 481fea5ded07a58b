#include "tests/agent/jobs/model_fleet.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr Duration kLongestStage = 1h;
constexpr Duration kJudgingGap = 200ms;
constexpr std::uint32_t kTasksPerLife = 1000;

std::uint64_t first_key(std::uint32_t holder, std::uint32_t task) {
  return (std::uint64_t{holder} << 32U | task) * kKeyParts;
}

void add_keys(Keys& keys, sim::TaskOutput output) {
  for (std::uint32_t part = 0; part < kKeyParts; ++part) {
    if ((output.parts >> part & 1) != 0)
      keys.insert(keys.end(), first_key(output.name.holder, output.name.task) + part);
  }
}

void add_tasks(Keys& keys, const sim::NodeModel& node) {
  for (std::uint32_t task = 0; task < node.tasks.size(); ++task) {
    add_keys(keys, {{raw(node.self.id) - 1, node.first_task + task}});
  }
}

}  // namespace

ModelFleet::Life::Life(ModelFleet& world, sim::NodeModel simulated)
    : fleet(world), model(std::move(simulated)), node(model, world, std::uint64_t{model.first_task} << 32U) {}

AccessRates ModelFleet::Life::access(NodeId of) const {
  const BytesPerSecond rate{fleet.nodes_.at(of).model.mb_s * 1e6};
  return {rate, rate};
}

ModelFleet::ModelFleet(const std::vector<ModelNode>& nodes, std::uint32_t seed, std::size_t joined)
    : cluster(seed, &agenda), links(agenda, cluster, [this](NodeId at, NodeId peer) {
        life_of(at).node.act([peer](JobRoles& roles, Instant now) { roles.on_lost(peer, now); });
      }) {
  for (const ModelNode& model : nodes) {
    const Vitals vitals{.slots = model.slots, .calibrated = {model.slots * 1e6 / to_seconds(model.task_time)}};
    nodes_[sim::id_of(nodes_.size())] = {model, vitals};
  }
  cluster.most_members = nodes.size();
  cluster.watcher = {.on_start = [this](NodeId id) { begin_life(id); },
                     .on_crash = [this](NodeId id) { life_of(id).node.stop(); },
                     .on_heard = [this](NodeId from, NodeId to) { on_heard(from, to); },
                     .on_step = [this](NodeId id) { follow_election(id); }};
  begin_life(NodeId{1});
  cluster.grow_to(std::min(joined, nodes.size()));
}

void ModelFleet::begin_life(NodeId id) {
  Node& node = nodes_.at(id);
  node.lives.emplace_back(*this,
                          sim::NodeModel{.self = {id, fmt::format("n{}", raw(id))},
                                         .slots = node.model.slots,
                                         .speed = {1e6 / to_seconds(node.model.task_time)},
                                         .tasks = std::vector(node.model.tasks, TaskSize{kMegabyte, 10}),
                                         .partial_bytes = partial_bytes,
                                         .first_task = kTasksPerLife * static_cast<std::uint32_t>(node.lives.size())});
  node.lives.back().node.step_clock(cluster.clock(id) - agenda.now());
  if (node.lives.size() > 1) links.restart(id);
  follow_election(id);
}

void ModelFleet::restart(std::uint32_t node) {
  kill(node);
  cluster.restart(NodeId{node});
}

void ModelFleet::step_clock(NodeId node, Duration step) {
  cluster.step_clock(node, step);
  life_of(node).node.step_clock(step);
}

void ModelFleet::submit(NodeId owner, StageOrder order, std::uint32_t rounds) {
  order.brief.kind = "model";
  if (order.brief.timeout_ms == 0) order.brief.timeout_ms = 30'000;
  for (auto& [id, node] : nodes_) {
    if (!node.lives.empty()) node.lives.back().model.partial_bytes = partial_bytes;
  }
  ending.reset();
  round_times.clear();
  submitted_ = agenda.now();
  owner_ = &life_of(owner).node;
  job_.reset();
  if (rounds == 1) return submit_stage(std::move(order));
  job_ = RoundsJob{std::move(order), rounds, RoundBook(next_id())};
  submit_round();
}

void ModelFleet::submit_stage(StageOrder order) {
  order.id = next_id();
  merged.clear();
  owner_->act([&](JobRoles& roles, Instant now) { roles.owner().submit(order, now); });
}

void ModelFleet::submit_round() {
  StageOrder order = job_->order;
  job_->book.shape(order, job_->rounds - 1 - static_cast<std::uint32_t>(job_->book.total().rounds));
  job_->round_began = agenda.now();
  submit_stage(std::move(order));
}

void ModelFleet::on_ended(StageId /*stage*/) {
  if (!job_) return;
  agenda.at({}, [this, job = job_->book.job(), round = *std::exchange(ending, std::nullopt)] {
    if (job_ && job_->book.job() == job && !owner_->is_stopped()) follow_round(round);
  });
}

void ModelFleet::follow_round(const StageEnding& round) {
  round_times.push_back(agenda.now() - job_->round_began);
  RoundBook& book = job_->book;
  const auto* report = std::get_if<JobReport>(&round);
  if (book.is_empty()) job_->first_round = merged_keys();
  const bool stands = report != nullptr && book.enter(*report);
  if (stands && merged_keys() != job_->first_round) FAIL("two rounds of a job counted different tasks");
  if (stands && book.total().rounds < job_->rounds) return submit_round();

  owner_->act([&](JobRoles& roles, Instant /*now*/) { roles.end_job(book.job(), false); });
  if (stands || report == nullptr) {
    ending = stands ? book.total() : round;
  } else if (job_->starts++ == kMaxJobStarts) {
    ending = changed_too_often();
  } else {
    book = RoundBook(next_id());
    submit_round();
  }
}

Keys ModelFleet::merged_keys() const {
  Keys keys;
  for (const sim::TaskOutput& output : merged) add_keys(keys, output);
  return keys;
}

ModelOutcome ModelFleet::outcome() const { return {ending.value(), merged_keys(), agenda.now() - submitted_}; }

ModelOutcome ModelFleet::run(std::uint32_t owner, StageOrder order, std::uint32_t rounds) {
  submit(NodeId{owner}, std::move(order), rounds);
  cluster.run_until([this] { return has_ended(); }, kLongestStage);
  return outcome();
}

Keys ModelFleet::all_tasks(const std::vector<MissingNode>& without) const {
  Keys keys;
  for (const NodeId id : cluster.nodes()) {
    if (std::ranges::count(without, id, &MissingNode::id) == 0) add_tasks(keys, nodes_.at(id).lives.back().model);
  }
  return keys;
}

bool ModelFleet::is_one_snapshot_each(const Keys& keys, const TableVersions& nodes) const {
  Keys expected;
  for (const auto& [id, version] : nodes) {
    const std::deque<Life>& lives = nodes_.at(id).lives;
    const auto counted = std::ranges::find_if(lives, [&, place = raw(id) - 1](const Life& life) {
      return keys.contains(first_key(place, life.model.first_task));
    });
    if (lives.empty()) return false;
    add_tasks(expected, counted != lives.end() ? counted->model : lives.back().model);
  }
  return keys == expected;
}

std::size_t ModelFleet::open_stages() const {
  std::size_t open = 0;
  for (const NodeId id : cluster.nodes()) open += nodes_.at(id).lives.back().node.open_stages();
  return open;
}

void ModelFleet::on_heard(NodeId from, NodeId to) {
  Life& life = life_of(to);
  life.heard[from] = cluster.clock(to);
  if (life.coordinator == to && !life.is_up(from)) judge_members(life);
  links.note_contact(from, to);
}

// As a live node's membership does.
void ModelFleet::follow_election(NodeId id) {
  Life& life = life_of(id);
  const election::Election& election = cluster.at(id);
  const bool new_coordinator = life.coordinator != election.leader() || life.term != election.vote().term;
  if (!new_coordinator && life.stamp == election.record().stamp) return;
  life.coordinator = election.leader();
  life.term = election.vote().term;
  life.stamp = election.record().stamp;
  if (new_coordinator) life.judge = {};
  for (const auto& [member, about] : election.record().members) life.judge.add_member(member, cluster.clock(id));
  announce(life);
  if (election.leads() && !std::exchange(life.judging, true)) keep_judging(life);
}

void ModelFleet::keep_judging(Life& life) {
  after(kJudgingGap, [this, &life] {
    life.judging = !life.node.is_stopped() && life.coordinator == life.model.self.id;
    if (!life.judging) return;
    if (!cluster.is_frozen(life.model.self.id)) judge_members(life);
    keep_judging(life);
  });
}

void ModelFleet::judge_members(Life& life) {
  const NodeId self = life.model.self.id;
  const election::Election& election = cluster.at(self);
  bool changed = false;
  for (const auto& [member, about] : election.record().members) {
    const auto heard = life.heard.find(member);
    const auto last = heard != life.heard.end() ? std::optional(heard->second) : std::nullopt;
    if (member != self) changed |= life.judge.judge(member, last, election.silence_limit(member), cluster.clock(self));
  }
  if (changed) announce(life);
}

void ModelFleet::announce(Life& life) {
  FleetState fleet{life.coordinator, life.term};
  for (const auto& [member, about] : cluster.at(life.model.self.id).record().members) {
    fleet.members.push_back({member, "n" + std::to_string(raw(member))});
  }
  life.node.act([&](JobRoles& roles, Instant now) { roles.set_fleet(std::move(fleet), life, now); });
}

LinkEstimate ModelFleet::link(NodeId from, NodeId to) const {
  const ModelNode& a = nodes_.at(from).model;
  const ModelNode& b = nodes_.at(to).model;
  return {2 * (a.delay + b.delay), {std::min(a.mb_s, b.mb_s) * 1e6}};
}

sim::Action ModelFleet::arrival(NodeId from, const JobEnvelope& envelope) {
  return [this, from, to = envelope.to, bytes = encode_job_message(envelope.message)] {
    on_heard(from, to);
    JobMessage message = must(decode_job_message(bytes));
    if (tamper) tamper(message);
    life_of(to).node.receive(from, std::move(message));
  };
}

void ModelFleet::send_control(NodeId from, JobEnvelope envelope) {
  if (!nodes_.contains(envelope.to)) return;  // A tampered message can name anyone.
  const Instant due = agenda.now() + link(from, envelope.to).round_trip / 2;
  links.send({from, envelope.to, ModelLinks::Lane::control}, due, arrival(from, envelope), {});
}

// Bulk messages queue on both links, and the others pass them.
void ModelFleet::send_bulk(NodeId from, JobEnvelope envelope, double bytes, sim::Action on_receipt) {
  if (!nodes_.contains(envelope.to)) return;
  bulk_bytes_sent += bytes;
  const auto pass = [&](Instant& free, NodeId node) {
    return free = std::max(free, agenda.now()) + from_seconds(bytes / 1e6 / nodes_.at(node).model.mb_s);
  };
  const NodeId to = envelope.to;
  const Instant through = std::max(pass(nodes_.at(from).uplink_free, from), pass(nodes_.at(to).downlink_free, to));
  links.send({from, to, ModelLinks::Lane::bulk}, through + link(from, to).round_trip / 2, arrival(from, envelope),
             std::move(on_receipt));
}

void ModelFleet::on_ran(event::Ran& ran) {
  ran.crowded = happens(crowding_odds);
  if (happens(task_failure_odds)) ran.error = Error{Errc::io, "a read failed"};
}

}  // namespace gridfold::test
