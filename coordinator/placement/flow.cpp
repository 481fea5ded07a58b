// `flow`: plans the whole stage toward the physical bound (flow_plan.hpp), and starts as much of the plan as keeps the
// links and the takers busy until it is asked again. The rest is planned afresh from newer estimates.
#include <algorithm>
#include <numeric>
#include <optional>
#include <span>

#include "coordinator/placement/flow_plan.hpp"
#include "schema/loan_limits.hpp"

namespace gridfold {
namespace {

// A link with less than this many inputs before it gets another, so that it does not idle while one's end is reported.
constexpr double kInputsPerLink = 1.5;

// News of a free link or slot takes a few round trips to come back as an input, and this much on busy machines.
constexpr double kReactionSeconds = 0.02;

// A holder that needs more than this share of its uplink's time cannot wait for the takers that were planned for it.
constexpr double kUrgentShare = 0.5;

// Rates are estimates, and mobile links stall. A holder counts on only this much of a taker's downlink to fill its own
// uplink, and opens paths to other takers for the rest.
constexpr double kTrustedShare = 0.25;

class Dispatch {
 public:
  explicit Dispatch(StageView view)
      : view_(std::move(view)), plan_(plan_flow(view_)), senders_(view_.nodes.size()), promised_(view_.nodes.size()) {
    for (std::size_t holder = 0; holder < view_.nodes.size(); ++holder) {
      for (const Shipment& shipment : view_.nodes[holder].shipments) senders_[shipment.to].push_back(holder);
    }
    for (const Move& move : plan_.moves) promised_[move.to] += move.count * view_.nodes[move.from].task_bytes();
  }

  std::vector<Move> start_moves() {
    for (auto first = plan_.moves.begin(); first != plan_.moves.end();) {
      const auto last = std::find_if(first, plan_.moves.end(), [&](Move move) { return move.from != first->from; });
      serve({first, last});
      first = last;
    }
    return std::move(started_);
  }

 private:
  // One holder's moves. Idle takers come first, and then those that need the most time for what they are to get.
  void serve(std::span<Move> moves) {
    const std::size_t holder = moves.front().from;
    std::ranges::stable_sort(moves, std::greater(), [&](const Move& move) { return seconds_needed(move); });
    for (Move& move : moves) {
      while (has_free_slot(view_.nodes[move.to]) && try_start(move)) {
      }
    }
    std::uint32_t waiting = 0;
    for (Move& move : moves) {
      while (try_start(move)) {
      }
      waiting += move.count;
    }
    for (; waiting > 0 && must_divert(holder, waiting); --waiting) {
      const std::optional<std::size_t> taker = spare_taker(holder);
      if (!taker) return;
      start(holder, *taker);
    }
  }

  static bool has_free_slot(const NodeLoad& node) { return node.queued.tasks + node.in_hand.tasks < node.slots; }

  [[nodiscard]] double seconds_needed(const Move& move) const {
    const NodeLoad& taker = view_.nodes[move.to];
    return std::max(promised_[move.to] / std::min(taker.speed, taker.downlink).value,
                    move.count * view_.nodes[move.from].task_bytes() / link(move.from, move.to).rate.value);
  }

  bool try_start(Move& move) {
    if (move.count == 0 || !is_open(move.from, move.to)) return false;
    --move.count;
    promised_[move.to] -= view_.nodes[move.from].task_bytes();
    start(move.from, move.to);
    return true;
  }

  void start(std::size_t from, std::size_t to) {
    if (std::ranges::count(senders_[to], from) == 0) senders_[to].push_back(from);
    view_.book(from, to);
    if (started_.empty() || started_.back().from != from || started_.back().to != to) started_.push_back({from, to, 0});
    ++started_.back().count;
  }

  [[nodiscard]] bool must_divert(std::size_t holder, std::uint32_t waiting) const {
    const NodeLoad& node = view_.nodes[holder];
    const double uplink_seconds = (node.outbound_bytes + waiting * node.task_bytes()) / node.uplink.value;
    return (node.shipments.empty() || uplink_seconds > kUrgentShare * plan_.seconds) && can_send(holder, 0);
  }

  // The quickest taker that can start on a task now, and has room that the plan has promised to no one.
  [[nodiscard]] std::optional<std::size_t> spare_taker(std::size_t holder) const {
    std::optional<Path> best;
    for (std::size_t taker = 0; taker < view_.nodes.size(); ++taker) {
      if (taker == holder || !view_.nodes[taker].may_take) continue;
      if (room_within(view_.nodes[taker], plan_.seconds) < promised_[taker] + view_.nodes[holder].task_bytes())
        continue;
      const Path path(view_, holder, taker);
      if (best && best->seconds() <= path.seconds()) continue;
      if (path.capacity(view_, plan_.seconds, 0, promised_[taker]) >= 1 && is_open(holder, taker)) best = path;
    }
    return best ? std::optional(best->to()) : std::nullopt;
  }

  // Whether a task should leave now: the path, both access links and the taker would otherwise soon run dry.
  [[nodiscard]] bool is_open(std::size_t from, std::size_t to) const {
    const NodeLoad& holder = view_.nodes[from];
    const NodeLoad& taker = view_.nodes[to];
    const double task_bytes = holder.task_bytes();
    const std::uint32_t unstarted =
        std::max(taker.inbound.tasks, taker.in_hand.tasks - std::min(taker.in_hand.tasks, taker.slots));
    if (!kBorrowingLimit.admits(unstarted + 1, taker.in_hand.bytes + task_bytes)) return false;

    const LinkEstimate path = link(from, to);
    const double reaction = kReactionSeconds + view_.replan_seconds + 2 * loan_seconds(path);
    const double ahead = holder.bytes_bound_for(to);
    if (ahead / path.rate.value >= window(task_bytes, path.rate, reaction) || !can_send(from, reaction)) return false;

    const double down_window = window(task_bytes, taker.downlink, reaction);
    if (arriving(to, down_window) >= kFull * taker.downlink.value * down_window) return false;

    const double needed_in = reaction + (ahead + task_bytes) / path.rate.value;
    const double supply = taker.in_hand.bytes - taker.inbound.bytes + arriving(to, needed_in);
    return supply <= taker.speed.value * needed_in + taker.slots * task_bytes;
  }

  [[nodiscard]] bool can_send(std::size_t from, double reaction) const {
    const NodeLoad& holder = view_.nodes[from];
    const double seconds = window(holder.task_bytes(), holder.uplink, std::max(reaction, kReactionSeconds));
    double leaving = 0;
    std::uint32_t tasks = 0;
    for (const Shipment& shipment : holder.shipments) {
      const NodeLoad& taker = view_.nodes[shipment.to];
      const double downlink_share = kTrustedShare * taker.downlink.value * shipment.work.bytes / taker.inbound.bytes;
      leaving += std::min(carried(from, shipment.to, seconds), downlink_share * seconds);
      tasks += shipment.work.tasks;
    }
    return leaving < kFull * holder.uplink.value * seconds &&
           kShippingLimit.admits(tasks + 1, holder.outbound_bytes + holder.task_bytes());
  }

  // How far ahead a link is kept supplied.
  static double window(double task_bytes, BytesPerSecond rate, double reaction) {
    return std::max(kInputsPerLink * task_bytes / rate.value, reaction);
  }

  // Of what is on its way, the most that can pass within `seconds`.
  [[nodiscard]] double carried(std::size_t from, std::size_t to, double seconds) const {
    return std::min(view_.nodes[from].bytes_bound_for(to), link(from, to).rate.value * seconds);
  }

  [[nodiscard]] double arriving(std::size_t taker, double seconds) const {
    double bytes = 0;
    for (const std::size_t holder : senders_[taker]) bytes += carried(holder, taker, seconds);
    return bytes;
  }

  [[nodiscard]] LinkEstimate link(std::size_t from, std::size_t to) const {
    return view_.link(view_.nodes[from].id, view_.nodes[to].id);
  }

  static constexpr double kFull = 0.98;  // A link this busy has no room for another transfer.

  StageView view_;
  FlowPlan plan_;                                  // Its counts fall as moves start.
  std::vector<std::vector<std::size_t>> senders_;  // By taker.
  std::vector<double> promised_;                   // The bytes that the plan has yet to send to each taker.
  std::vector<Move> started_;
};

std::vector<Move> plan(StageView view, const PolicyOptions& /*options*/) {
  return Dispatch(std::move(view)).start_moves();
}

}  // namespace

const Policy kFlowPolicy{"flow", plan, Speculation::on_by_default};

}  // namespace gridfold
