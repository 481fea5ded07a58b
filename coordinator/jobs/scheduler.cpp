#include "coordinator/jobs/scheduler.hpp"

#include <algorithm>

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr double kPlansPerTask = 16;
constexpr double kMaxIdleRestSeconds = 1;

// A small part of the shortest task's time, within which little can change. nullopt where no node has a task.
std::optional<Duration> quiet_span(const StageView& view) {
  std::optional<double> shortest;
  for (const NodeLoad& node : view.nodes) {
    const Work& work = node.queued.tasks > 0 ? node.queued : node.in_hand;
    if (work.tasks == 0) continue;
    const double seconds = node.seconds_for(work.bytes / work.tasks);
    shortest = std::min(seconds, shortest.value_or(seconds));
  }
  if (!shortest) return std::nullopt;
  return from_seconds(std::min(kMaxIdleRestSeconds, *shortest / kPlansPerTask));
}

// Reports that come close together share one plan. The pause is about what `flow` needs on a server, and once
// all `workers` have reported it is also the quiet span.
Duration least_rest(const StageView& view, std::size_t workers) {
  const Duration for_planning = 1ms + 200ns * std::ssize(view.nodes) * std::ssize(view.nodes);
  return view.nodes.size() < workers ? for_planning : std::max(for_planning, quiet_span(view).value_or(0s));
}

// On a slower machine, or under a dearer policy, planning takes at most a fifth of the time and leaves the rest for
// heartbeats.
constexpr int kRestPerPlanningTime = 4;

}  // namespace

bool Scheduler::Scheduled::remove(NodeId node) {
  for (const NodeId other : desk.remove(node)) roster.cut_off.push_back(raw(other));
  return board.remove(node);
}

void Scheduler::send_roster(StageId id, Scheduled& stage, Instant now) {
  for (wire::RosterEntryT& member : stage.roster.members) {
    if (member.up) continue;
    const Duration silence = now - std::min(now, fleet_.last_heard(NodeId{member.node}).value_or(now));
    member.silent_s = static_cast<std::uint32_t>(silence / 1s);
  }
  send(stage.owner(), id, stage.roster);
}

void Scheduler::set_members(std::vector<NamedNode> members, Instant now) {
  members_ = std::move(members);
  std::vector<StageId> orphans;
  for (auto& [id, stage] : stages_) {
    const bool orphaned = !fleet_.is_up(stage.owner());
    bool changed = orphaned;
    for (wire::RosterEntryT& member : stage.roster.members) {
      const NodeId node{member.node};
      if (orphaned) stage.roster.cut_off.push_back(member.node);
      if (!member.up || node == stage.owner() || fleet_.is_up(node)) continue;
      member.up = false;
      changed = true;
      stage.remove(node);
    }
    if (changed) send_roster(id, stage, now);
    if (orphaned) orphans.push_back(id);
  }
  for (const StageId id : orphans) close(id);
}

void Scheduler::receive(NodeId from, const JobMessage& message, Instant now) {
  if (const auto* offer = std::get_if<wire::OfferT>(&message.body)) return on_offer(from, message.stage, *offer, now);
  const auto found = stages_.find(message.stage);
  if (found == stages_.end()) return;
  Scheduled& stage = found->second;
  if (const auto* report = std::get_if<wire::ReportT>(&message.body); report && Term{report->term} == term_) {
    on_report(from, message.stage, stage, *report, now);
  } else if (const auto* ending = std::get_if<wire::CloseT>(&message.body); ending && from == stage.owner()) {
    if (!ending->dismissal) close(message.stage);
  }
}

void Scheduler::on_report(NodeId from, StageId id, Scheduled& stage, const wire::ReportT& report, Instant now) {
  stage.reported.insert(from);
  stage.board.update(from, report);
  stage.desk.update(from, report, now);
  stage.traffic.update(from, report);
  stage.plan_at = std::min(stage.plan_at, std::max({now, stage.rest_until, rest_until_}));
  if (const Result<> within_cap = stage.traffic.check(); !within_cap) {
    send(stage.owner(), id, to_wire(within_cap.error()));
    close(id);
  }
}

void Scheduler::on_offer(NodeId from, StageId id, const wire::OfferT& offer, Instant now) {
  if (NodeId{offer.brief->owner} != from) return;
  if (!stages_.contains(id)) {
    if (const auto opened = open(id, offer); !opened) return send(from, id, to_wire(opened.error()));
  }
  Scheduled& stage = stages_.at(id);
  if (stage.owner() != from) return;
  for (const std::uint32_t node : offer.excluded) {
    if (stage.remove(NodeId{node})) send(NodeId{node}, id, wire::CloseT{.dismissal = true});
  }
  send_roster(id, stage, now);
}

Result<> Scheduler::open(StageId id, const wire::OfferT& offer) {
  if (stages_.size() >= kMaxScheduledStages) {
    return fail(Errc::limit, "the fleet already runs {} jobs; try again when some have ended", kMaxScheduledStages);
  }
  GRIDFOLD_ASSIGN(const ChosenPolicy policy, find_policy(offer.policy));
  TrafficCap traffic(offer.brief->max_network);
  const std::uint64_t start_bytes =
      offer.brief->plan.size() + offer.brief->table_schema.size() + kWarrantBytes + kControlMessageBytes;
  traffic.spend(static_cast<double>(start_bytes * (std::max<std::size_t>(members_.size(), 1) - 1)));
  GRIDFOLD_TRY(traffic.check());
  Scheduled& stage = stages_[id] = {.brief = *offer.brief, .policy = policy, .traffic = traffic};
  const Duration patience = std::chrono::milliseconds(stage.brief.timeout_ms / 2);  // Workers give up at the timeout.
  stage.desk = MergeDesk(stage.owner(), MergeShape{offer.merge}, term_, patience);
  stage.inherited = offer.again;
  for (const std::uint32_t node : offer.only) stage.only.insert(NodeId{node});
  const std::set<std::uint32_t> excluded(offer.excluded.begin(), offer.excluded.end());
  const auto is_up = [&](NodeId node) { return node == stage.owner() || fleet_.is_up(node); };
  const bool helped = offer.helped && std::ranges::any_of(stage.only, is_up);
  for (const NamedNode& member : members_) {
    const bool up = is_up(member.id);
    if (!stage.asks(member.id) && !(helped && up)) continue;
    stage.roster.members.push_back({.node = raw(member.id), .name = member.name, .up = up});
    if (!up || excluded.contains(raw(member.id))) continue;
    stage.board.add(member.id);
    stage.desk.add(member.id);
    start(id, stage, member.id);
  }
  return {};
}

void Scheduler::start(StageId id, const Scheduled& stage, NodeId node) {
  std::uint64_t direct_bytes = stage.desk.direct_bytes_for(node, members_.size(), fleet_);
  if (node != stage.owner()) direct_bytes = std::min(direct_bytes, stage.traffic.direct_bytes(members_.size()));
  wire::StartT start = start_message(stage.brief, term_, direct_bytes);
  start.speculate = stage.policy.options.speculate && members_.size() > 1;
  start.helper = !stage.asks(node);
  start.again = stage.inherited || stage.reported.contains(node);
  send(node, id, std::move(start));
}

void Scheduler::close(StageId id) {
  const auto stage = stages_.extract(id);
  for (const NodeId node : stage.mapped().board.nodes()) send(node, id, wire::CloseT{});
}

void Scheduler::on_lost(NodeId peer, Instant now) {
  for (auto& [id, stage] : stages_) {
    if (stage.board.forget(peer)) start(id, stage, peer);
    if (stage.owner() == peer) send_roster(id, stage, now);  // An owner that has restarted answers with Close.
  }
}

void Scheduler::tick(Instant now) {
  for (auto& [id, stage] : stages_) {
    if (stage.plan_at <= now) plan(id, stage, now);
    if (stage.desk.next_dispatch() > now) continue;
    for (auto& [node, route] : stage.desk.dispatch(fleet_, stage.traffic, now)) send(node, id, std::move(route));
  }
}

std::vector<JobEnvelope> Scheduler::take_messages(Instant now) {
  if (const std::optional<Instant> since = std::exchange(planning_since_, std::nullopt)) {
    latest_rest_ = (now - *since) * kRestPerPlanningTime;
    rest_until_ = now + latest_rest_;
  }
  return std::exchange(outbox_, {});
}

Instant Scheduler::next_tick() const {
  Instant next = kNever;
  for (const auto& [id, stage] : stages_) next = std::min({next, stage.plan_at, stage.desk.next_dispatch()});
  return next;
}

// The node that reports last may be the one that ends last, which would make moves among the others pointless.
bool Scheduler::awaits_first_reports(Scheduled& stage, const StageView& view, Instant now) {
  if (view.nodes.size() == stage.board.size()) return false;
  if (const std::optional<Duration> span = quiet_span(view))
    stage.muster_ends = std::min(stage.muster_ends, now + *span);
  if (stage.muster_ends <= now) return false;
  stage.plan_at = stage.muster_ends;
  return true;
}

void Scheduler::plan(StageId id, Scheduled& stage, Instant now) {
  StageView view = stage.board.view(fleet_, stage.brief);
  view.movable_bytes = stage.traffic.movable_bytes();
  view.seed = raw(id) + stage.plans++;
  stage.plan_at = kNever;
  const Duration rest = std::max(least_rest(view, stage.board.size()), latest_rest_);
  stage.rest_until = now + rest;
  view.replan_seconds = to_seconds(rest);
  planning_since_ = now;
  if (stage.policy.policy != &kLocalPolicy) renew_loans(id, stage, view);
  if (awaits_first_reports(stage, view, now)) return;
  double bytes_left = view.movable_bytes;
  for (const Move& move : stage.policy.plan(view)) {
    const NodeId holder = view.nodes[move.from].id;
    const double loan_bytes = view.nodes[move.from].task_bytes() + kLoanOverheadBytes;
    const auto count = static_cast<std::uint32_t>(std::min<double>(move.count, bytes_left / loan_bytes));
    if (count == 0) continue;
    bytes_left -= count * loan_bytes;
    wire::LendT lend{.term = raw(term_), .taker = raw(view.nodes[move.to].id), .count = count};
    lend.order = stage.board.record_order(holder, NodeId{lend.taker}, lend.count);
    stage.traffic.spend_on_order(holder, lend.order, count * loan_bytes);
    send(holder, id, lend);
    view.book(move.from, move.to, count);
  }
  view.movable_bytes = bytes_left;
  if (stage.policy.options.speculate) order_backups(id, stage, std::move(view));
}

void Scheduler::renew_loans(StageId id, Scheduled& stage, const StageView& view) {
  for (const Move& move : stage.board.renewals(view)) {
    const NodeId holder = view.nodes[move.from].id;
    const NodeId taker = view.nodes[move.to].id;
    const std::uint32_t order = stage.board.record_order(holder, taker, 0);
    stage.traffic.spend_on_order(holder, order, static_cast<double>(move.count * kLoanOverheadBytes));
    send(holder, id,
         wire::LendT{.term = raw(term_), .order = order, .taker = raw(taker), .count = move.count, .renews = true});
  }
}

void Scheduler::order_backups(StageId id, Scheduled& stage, StageView view) {
  std::vector<AttemptView> attempts = stage.board.open_attempts(view);
  if (stage.brief.rounds_to_come > 0) {
    // An input on its way is for those rounds too, and none moves twice: only holders back their tasks up.
    std::erase_if(attempts, [](const AttemptView& attempt) { return attempt.in_transit; });
    view.movable_bytes = 0;
  }
  for (const Backup& backup : plan_backups(view, attempts)) {
    const NodeId holder = view.nodes[backup.holder].id;
    const NodeId runner = view.nodes[backup.runner].id;
    const std::uint32_t order = stage.board.record_order(holder, runner, 0);
    stage.traffic.spend_on_order(holder, order, backup.moved_bytes + kLoanOverheadBytes);
    send(holder, id, wire::LendT{.term = raw(term_), .order = order, .taker = raw(runner), .backup_of = {backup.task}});
  }
}

}  // namespace gridfold
