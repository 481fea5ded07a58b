#include "coordinator/jobs/stage_board.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <utility>

namespace gridfold {
namespace {

constexpr std::uint32_t kMaxQueuedTasks = 1U << 20;  // A terabyte on one node; planning looks no further.

// Every slot of the largest machine, with its backups. Each is weighed against every node, so further ones wait.
constexpr std::size_t kMaxOpenAttempts = std::size_t{4} * kMaxSlots;

constexpr BytesPerSecond kKeptInputRate{1e10};  // Only the names of the splits cross the link.

// No machine works outside these, in bytes a second, and within them no sum or quotient of a plan overflows.
constexpr double kLeastSpeed = 1e-6;
constexpr double kMostSpeed = 1e15;

bool is_measured(double speed) { return speed >= kLeastSpeed && speed <= kMostSpeed; }

double span_or_zero(double seconds) { return std::isfinite(seconds) && seconds > 0 ? seconds : 0; }

// From the best evidence there is: the node on this stage, other nodes on this stage, the node on this kind of job, and
// its calibration. nullopt where there is none.
std::optional<double> speed_of(const wire::ReportT& report, const Vitals* vitals, std::optional<double> pace,
                               std::string_view kind) {
  if (is_measured(report.speed)) return report.speed;
  if (vitals == nullptr) return std::nullopt;
  const auto of_kind = vitals->speeds.find(kind);
  const bool use_kind = !pace && of_kind != vitals->speeds.end();
  const double speed = use_kind ? of_kind->second.value : vitals->calibrated.value * pace.value_or(1);
  return is_measured(speed) ? std::optional(speed) : std::nullopt;
}

Work work(std::uint32_t tasks, std::uint64_t bytes) { return {tasks, static_cast<double>(bytes)}; }

std::optional<std::size_t> place_in(const StageView& view, NodeId node) {
  const auto found = std::ranges::lower_bound(view.nodes, node, {}, &NodeLoad::id);
  if (found == view.nodes.end() || found->id != node) return std::nullopt;
  return static_cast<std::size_t>(found - view.nodes.begin());
}

// No task moves to or from it.
void keep_apart(NodeLoad& node) {
  node.may_take = false;
  node.uplink = {kLeastSpeed};  // So that no backup of its tasks pays elsewhere.
  node.in_hand += std::exchange(node.queued, {});
}

// Inputs from a holder to its keeper pass both their links for free. The holder's other takers share its real uplink.
void open_kept_paths(StageView& view, const std::map<NodeId, std::size_t>& places,
                     std::set<std::pair<NodeId, NodeId>> kept) {
  std::map<NodeId, BytesPerSecond> shares;
  const double other_takers = std::max(1.0, static_cast<double>(view.nodes.size()) - 2);
  for (const auto& [holder, keeper] : kept) {
    if (!places.contains(keeper)) continue;
    const BytesPerSecond uplink = std::exchange(view.nodes[places.at(holder)].uplink, kKeptInputRate);
    shares.try_emplace(holder, BytesPerSecond{uplink.value / other_takers});
    view.nodes[places.at(keeper)].downlink = kKeptInputRate;
    view.nodes[places.at(holder)].transfer_speed = kKeptInputRate;
  }
  view.link = [real = std::move(view.link), kept = std::move(kept), shares](NodeId from, NodeId to) {
    LinkEstimate link = real(from, to);
    if (const auto share = shares.find(from); share != shares.end()) {
      link.rate = kept.contains({from, to}) ? kKeptInputRate : std::min(link.rate, share->second);
    }
    return link;
  };
}

}  // namespace

std::vector<NodeId> StageBoard::nodes() const {
  std::vector<NodeId> nodes;
  nodes.reserve(workers_.size());
  for (const auto& [node, worker] : workers_) nodes.push_back(node);
  return nodes;
}

bool StageBoard::forget(NodeId node) {
  if (!workers_.contains(node)) return false;
  workers_[node] = {};
  return true;
}

void StageBoard::update(NodeId node, const wire::ReportT& report) {
  const auto found = workers_.find(node);
  if (found == workers_.end()) return;
  found->second.report = report;
  std::erase_if(found->second.orders, [&](const Order& order) { return order.number <= report.last_order; });
}

std::uint32_t StageBoard::record_order(NodeId holder, NodeId taker, std::uint32_t count) {
  workers_.at(holder).orders.push_back({++last_order_, taker, count});
  return last_order_;
}

std::optional<double> StageBoard::pace(const FleetView& fleet) const {
  double measured = 0;
  double calibrated = 0;
  for (const auto& [node, worker] : workers_) {
    const Vitals* vitals = fleet.vitals(node);
    if (!worker.report || !is_measured(worker.report->speed) || vitals == nullptr) continue;
    measured += worker.report->speed;
    calibrated += vitals->calibrated.value;
  }
  return calibrated > 0 ? std::optional(measured / calibrated) : std::nullopt;
}

double StageBoard::partial_bytes() const {
  double bytes = 0;
  double partials = 0;
  for (const auto& [node, worker] : workers_) {
    if (!worker.report || worker.report->partial_bytes == 0) continue;
    bytes += static_cast<double>(worker.report->partial_bytes);
    ++partials;
  }
  return bytes / std::max(partials, 1.0);
}

StageView StageBoard::view(const FleetView& fleet, const wire::BriefT& brief) const {
  StageView view{.link = [&fleet](NodeId from, NodeId to) { return fleet.link(from, to); }};
  std::map<NodeId, std::size_t> places;
  std::set<std::pair<NodeId, NodeId>> kept;
  const std::optional<double> stage_pace = pace(fleet);
  const double partial = partial_bytes();
  for (const auto& [node, worker] : workers_) {
    if (!worker.report) continue;
    const wire::ReportT& report = *worker.report;
    const Vitals* vitals = fleet.vitals(node);
    const std::optional<double> speed = speed_of(report, vitals, stage_pace, brief.kind);
    if (!speed) continue;
    const AccessRates access = fleet.access(node);
    places[node] = view.nodes.size();
    view.nodes.push_back({.id = node,
                          .site = vitals != nullptr ? std::string_view(vitals->site) : std::string_view(),
                          .slots = std::clamp(report.slots, 1U, kMaxSlots),
                          .speed = {*speed},
                          .queued = work(std::min(report.queued_tasks, kMaxQueuedTasks), report.queued_bytes),
                          .in_hand = work(report.running_tasks, report.running_bytes),
                          .uplink = access.up,
                          .downlink = access.down,
                          .delivery_seconds = node == NodeId{brief.owner} ? 0 : partial / access.up.value,
                          .task_output = static_cast<double>(report.first_output)});
    if (vitals != nullptr && is_measured(vitals->transfer_speed.value))
      view.nodes.back().transfer_speed = vitals->transfer_speed;
    if (vitals != nullptr && vitals->allowance && vitals->allowance->optional_bytes == 0) keep_apart(view.nodes.back());
    if (report.stays) keep_apart(view.nodes.back());
    if (!view.nodes.back().may_take) continue;
    for (const std::uint32_t keeper : report.keepers) kept.emplace(node, NodeId{keeper});
  }
  if (!kept.empty()) open_kept_paths(view, places, std::move(kept));
  add_standing_loans(view, places);
  add_loans(view, places);
  if (partial == 0) charge_newcomers(view, fleet, NodeId{brief.owner});
  if (brief.rounds_to_come > 0) view.spread_moves_over(brief.rounds_to_come);
  return view;
}

void StageBoard::charge_newcomers(StageView& view, const FleetView& fleet, NodeId owner) const {
  std::optional<double> output;
  double input = 0;  // Stands for the output until a task has ended: a loan can wait, but not be undone.
  for (const NodeLoad& node : view.nodes) {
    const wire::ReportT& report = *workers_.at(node.id).report;
    if (is_measured(report.speed)) output = std::max(output.value_or(0), static_cast<double>(report.first_output));
    input = std::max(input, node.queued.bytes);
  }
  for (NodeLoad& node : view.nodes) {
    const bool has_had_work =
        node.queued.tasks + node.in_hand.tasks > 0 || is_measured(workers_.at(node.id).report->speed);
    if (node.id == owner || has_had_work) continue;
    node.delivery_seconds = output.value_or(input) / fleet.access(node.id).up.value;
  }
}

void StageBoard::add_loans(StageView& view, const std::map<NodeId, std::size_t>& places) const {
  for (const auto& [node, holder] : places) {
    const Worker& worker = workers_.at(node);
    for (const wire::Loans& loans : worker.report->loans) {
      if (const auto taker = places.find(NodeId{loans.taker()}); taker != places.end()) {
        view.nodes[taker->second].in_hand += work(loans.tasks(), loans.bytes());
        view.ship(holder, taker->second, work(loans.tasks_in_transit(), loans.bytes_in_transit()));
      }
    }
    for (const Order& order : worker.orders) {
      const auto taker = places.find(order.taker);
      if (taker == places.end()) continue;
      view.book(holder, taker->second, order.count);
      if (order.count == 0) ++view.nodes[taker->second].in_hand.tasks;
    }
    for (const std::uint32_t failed : worker.report->failed_takers) {
      if (const auto taker = places.find(NodeId{failed}); taker != places.end())
        view.nodes[taker->second].may_take = false;
    }
  }

  // Holders report their loans whole, and only the taker knows how far it has come.
  for (const auto& [node, taker] : places) {
    const wire::ReportT& report = *workers_.at(node).report;
    NodeLoad& load = view.nodes[taker];
    const double least = static_cast<double>(report.running_bytes) + load.inbound.bytes;
    load.in_hand.bytes = std::max(least, load.in_hand.bytes - static_cast<double>(report.borrowed_bytes_done));
  }
}

// Those of a taker that has yet to report are on no node, so that they are not planned to move a second time.
void StageBoard::add_standing_loans(StageView& view, const std::map<NodeId, std::size_t>& places) const {
  for (const auto& [node, holder] : places) {
    for (const wire::StandingLoans& loans : workers_.at(node).report->standing) {
      const auto taker = places.find(NodeId{loans.taker()});
      const bool in_view = taker != places.end();
      if (in_view ? !view.nodes[taker->second].may_take : !workers_.contains(NodeId{loans.taker()})) continue;
      Work& queued = view.nodes[holder].queued;
      const Work lent{std::min(loans.tasks(), queued.tasks),
                      std::min(static_cast<double>(loans.bytes()), queued.bytes)};
      queued = lent.tasks == queued.tasks ? Work() : Work{queued.tasks - lent.tasks, queued.bytes - lent.bytes};
      if (in_view) view.nodes[taker->second].in_hand += lent;
    }
  }
}

std::vector<Move> StageBoard::renewals(const StageView& view) const {
  std::vector<Move> moves;
  for (std::size_t holder = 0; holder < view.nodes.size(); ++holder) {
    const Worker& worker = workers_.at(view.nodes[holder].id);
    if (!worker.orders.empty()) continue;
    for (const wire::StandingLoans& loans : worker.report->standing) {
      const std::optional<std::size_t> taker = place_in(view, NodeId{loans.taker()});
      if (taker && view.nodes[*taker].may_take) moves.push_back({holder, *taker, loans.tasks()});
    }
  }
  return moves;
}

std::vector<AttemptView> StageBoard::open_attempts(const StageView& view) const {
  std::vector<AttemptView> attempts;
  for (std::size_t holder = 0; holder < view.nodes.size(); ++holder) {
    const Worker& worker = workers_.at(view.nodes[holder].id);
    if (!worker.orders.empty()) continue;
    const std::span listed(worker.report->open_attempts);
    for (const wire::OpenAttempt& open : listed.first(std::min(listed.size(), kMaxOpenAttempts))) {
      const std::optional<std::size_t> runner = place_in(view, NodeId{open.runner()});
      if (!runner) continue;
      attempts.push_back(
          {.holder = holder,
           .task = open.task(),
           .runner = *runner,
           .bytes = static_cast<double>(open.bytes()),
           .in_transit = open.in_transit(),
           .transit_seconds = span_or_zero(open.transit_seconds()),
           .overdue_seconds = span_or_zero(workers_.at(view.nodes[*runner].id).report->overdue_seconds)});
    }
  }
  return attempts;
}

}  // namespace gridfold
