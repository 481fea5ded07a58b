#include "agent/worker/stage_work.hpp"

#include <algorithm>

#include "schema/loan_limits.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// A stage that ends within this time is not worth moving, and the coordinator hears nothing of it.
constexpr Duration kQuietStart = 10ms;

constexpr int kAlivesPerTimeout = 4;
constexpr Duration kMinAliveGap = 10ms;

// An owner that is lost this often is taken for dead, in case no coordinator is there to say so.
constexpr std::uint32_t kMaxOwnerLosses = 3;

// A move in a round pays over the rounds to come, so even short ones report, and loans are renewed at once.
Duration quiet_start(const WarmJob* job) {
  if (job == nullptr) return kWarmUp;
  return job->has_loans ? Duration() : kQuietStart;
}

}  // namespace

StageWork::StageWork(NodeId self, StageId id, const wire::BriefT& brief, std::shared_ptr<WarmJob> job,
                     std::uint32_t slots, Instant now, WorkerOutput& output)
    : self_(self),
      owner_(NodeId{brief.owner}),
      kind_(brief.kind),
      job_(std::move(job)),
      slots_(brief.threads == 0 ? slots : std::min(slots, brief.threads)),
      port_{id, output},
      outflow_(self, owner_, port_, brief.max_network != kNoTrafficCap),
      alive_interval_(
          std::max<Duration>(kMinAliveGap, std::chrono::milliseconds(brief.timeout_ms) / kAlivesPerTimeout)),
      alive_at_(now + alive_interval_),
      opened_(now),
      quiet_until_(now + quiet_start(job_.get())) {
  port_.emit(effect::Pin{brief});
}

void StageWork::receive(NodeId from, JobBody body, Instant now) {
  std::visit(
      [&](auto& message) {
        if constexpr (requires { this->on(from, message, now); }) on(from, message, now);
      },
      body);
}

void StageWork::handle(const WorkerEvent& event, Instant now) {
  was_busy_ = true;
  std::visit([&](const auto& answer) { on(answer, now); }, event);
}

void StageWork::on(NodeId from, const wire::StartT& start, Instant now) {
  if (!ledger_) helper_ = start.helper;
  if (start.term == 0 || Term{start.term} < term_) return;
  if (Term{start.term} > term_) last_order_ = 0;
  term_ = Term{start.term};
  coordinator_ = from;
  speculate_ = start.speculate;
  outflow_.set_direct_bytes(start.direct_bytes);
  report_by(now);
}

void StageWork::on(NodeId from, const wire::ForfeitT& forfeit, Instant now) {
  if (!ledger_ || from != owner_) return;
  for (const std::uint32_t taker : forfeit.takers) {
    ledger_->forfeit(NodeId{taker}, forfeit.covered);
    abandon_loans_from(NodeId{taker});
    outflow_.hurry_if_it_covers(NodeId{taker});
  }
  report_by(now);
}

void StageWork::on(NodeId from, const wire::RouteT& route, Instant /*now*/) {
  if (!ledger_ || from != coordinator_) return;
  outflow_.on_route(route);
  if (route.partials_expected > 0 && Wave{route.wave} != kOwnOutput) reduction(Wave{route.wave}).on_route(route);
}

void StageWork::on(NodeId from, wire::PartialT& partial, Instant /*now*/) {
  const Wave wave{partial.wave};
  if (ledger_ && wave != kOwnOutput) reduction(wave).on_partial(from, std::move(partial));
}

void StageWork::on(NodeId from, const wire::CloseT& /*close*/, Instant /*now*/) {
  over_ = over_ || from == owner_ || from == coordinator_;
}

void StageWork::on(const event::Pinned& pinned, Instant now) {
  Mobility mobility = pinned.mobility;
  if (!helper_) mobility.job = job_;
  ledger_.emplace(self_, pinned.snapshot, helper_ ? std::span<const TaskSize>() : pinned.tasks, std::move(mobility));
  contents_ = pinned.contents;
  outflow_.set_table(pinned.version, contents_, helper_ ? Bytes() : pinned.census, pinned.digests);
  report_by(now);
}

void StageWork::on(const event::Merged& merged, Instant /*now*/) { reduction(merged.wave).on_merged(); }

void StageWork::on(const event::Drained& drained, Instant now) {
  if (drained.wave != kOwnOutput) return reduction(drained.wave).on_drained();
  output_size_.on_drained();
  if (self_ != owner_) sent_bytes_ += drained.bytes + kControlMessageBytes;
  if (outflow_.on_drained(drained)) quiet_until_ = std::min(quiet_until_, now);
  report_by(now);
}

void StageWork::on(const event::Sent& sent, Instant /*now*/) {
  if (sent.wave != kOwnOutput) return reduction(sent.wave).on_sent();
  outflow_.on_sent(sent);
}

void StageWork::on(const event::Broke& broke, Instant /*now*/) {
  port_.send(owner_, to_wire(broke.error));
  over_ = true;
}

void StageWork::on_lost(NodeId peer, Instant now) {
  if (ledger_) ledger_->recall(peer);
  lenders_.erase(peer);
  report_by(now);
  for (const auto& [run, task] : claimed_) {
    if (task.holder == peer) port_.send(peer, wire::ClaimT{.attempt = task.attempt, .succeeded = true});
  }
  if (peer == coordinator_) outflow_.give_up_on_route();
  if (peer != owner_) return;
  over_ = over_ || ++owner_losses_ >= kMaxOwnerLosses;
  outflow_.on_owner_lost();
}

void StageWork::advance(Instant now) {
  if (over_) return;
  if (ledger_) {
    ship();
    for (const NodeId taker : ledger_->take_spent_takers()) port_.send(taker, wire::SpentT{});
    if (running_.empty()) outflow_.flush_if_due(*ledger_, has_more_to_come());
  }
  if (report_at_ <= now) report(now);
  if (alive_at_ <= now) {
    port_.send(owner_, wire::AliveT{.busy = std::exchange(was_busy_, false) || is_busy()});
    alives_while_held_ = outflow_.awaits_route() ? alives_while_held_ + 1 : 0;
    if (alives_while_held_ > kAlivesPerTimeout) outflow_.give_up_on_route();
    alive_at_ = now + alive_interval_;
  }
}

bool StageWork::has_more_to_come() const {
  return ledger_->queued_tasks() > 0 || !running_.empty() || !borrowed_.empty() || !claimed_.empty() ||
         !lenders_.empty();
}

bool StageWork::is_busy() const {
  return !ledger_ || outflow_.is_flushing() || shipping_bytes_ > 0 || !running_.empty() || can_start_task() ||
         std::ranges::any_of(reductions_, [](const auto& entry) { return entry.second.is_busy(); });
}

}  // namespace gridfold
