#include "agent/owner/stage_run.hpp"

#include <algorithm>

#include "schema/text.hpp"

namespace gridfold {

StageRun::StageRun(RunContext& context, RunScope scope, Instant now)
    : context_(context),
      scope_(std::move(scope)),
      left_out_(scope_.excluded),
      book_(context.order.local ? 0 : context.order.hold_bytes),
      progress_at_(now),
      check_at_(now + timeout()) {
  for (const NodeId node : scope_.only) {
    if (!asks(node)) continue;
    heard_[node] = now;
    awaited_.insert(node);
  }
  if (!context.order.local) return;
  has_roster_ = true;
  send(context.self, start_message(context.order.brief, Term{}, UINT64_MAX));
}

void StageRun::offer_to(const NamedNode& coordinator, Instant now) {
  if (context_.order.local) return;
  coordinator_ = coordinator;
  offered_.try_emplace(coordinator.id, now);
  send_offer();
}

void StageRun::send_offer() {
  if (!coordinator_) return;
  wire::OfferT offer;
  offer.brief = std::make_unique<wire::BriefT>(context_.order.brief);
  offer.policy = scope_.plain ? "local" : context_.order.policy;
  offer.merge = raw(scope_.plain ? MergeShape::direct : context_.order.merge);
  for (const NodeId node : scope_.only) offer.only.push_back(raw(node));
  for (const NodeId node : scope_.excluded) offer.excluded.push_back(raw(node));
  offer.helped = scope_.helped && offer.policy != "local";
  offer.again = has_roster_;
  send(coordinator_->id, std::move(offer));
}

void StageRun::receive(NodeId from, JobMessage message, Instant now) {
  const bool present = !book_.is_dismissed(from);
  const bool from_coordinator = coordinator_ && coordinator_->id == from;
  if (const auto heard = heard_.find(from); heard != heard_.end()) heard->second = now;

  JobBody& body = message.body;
  if (const auto* roster = std::get_if<wire::RosterT>(&body)) {
    if (from_coordinator) on_roster(*roster, now);
  } else if (const auto* away = std::get_if<wire::FailedT>(&body); away && away->code == raw(Errc::missing_node)) {
    dismiss(from, {away->message, now, true});
  } else if (const auto* failed = std::get_if<wire::FailedT>(&body); failed && (present || from_coordinator)) {
    context_.error = from_wire(*failed);
    std::string& text = context_.error->message;
    if (from != context_.self) {
      text = fmt::format("on {}: {}", context_.attendance.name_of(from), text);
    } else if (context_.error->code == Errc::conflict) {
      text.insert(0, "on this node: ");  // A clash has two sides.
    }
  } else if (!present) {
    if (message.is<wire::AliveT>()) send(from, wire::CloseT{.dismissal = true});
  } else if (auto* partial = std::get_if<wire::PartialT>(&body)) {
    progress_at_ = now;
    on_partial(from, std::move(*partial), std::move(message.unencoded));
  } else if (const auto* alive = std::get_if<wire::AliveT>(&body); alive && alive->busy) {
    progress_at_ = now;
  } else if (message.is<wire::ForgottenT>()) {
    book_.dismiss(from);
  }
  act_on_news(now);
}

void StageRun::on_roster(const wire::RosterT& roster, Instant now) {
  const bool first = !std::exchange(has_roster_, true);
  if (first) progress_at_ = now;
  check_at_ = std::min(check_at_, now + timeout());
  for (const wire::RosterEntryT& entry : roster.members) {
    const NodeId node{entry.node};
    context_.attendance.enrol(node, entry.name, asks(node));
    const bool dismissed = book_.is_dismissed(node);
    if (!dismissed && scope_.excluded.contains(node)) continue;
    if (asks(node) && !book_.is_dropped(node)) awaited_.insert(node);
    if (dismissed) continue;
    const bool was_coordinator = offered_.contains(node) && node != coordinator_->id;
    Instant& heard = heard_.try_emplace(node, was_coordinator ? offered_[node] : now).first->second;
    if (first && !was_coordinator) heard = now;
    if (entry.up) continue;
    dismiss(node, {"down", now - std::chrono::seconds(entry.silent_s)});
    if (first && offered_.size() == 1) scope_.excluded.insert(node);  // It was never started, so it borrowed nothing.
  }
  if (first) forget_former_members(roster);
  for (const std::uint32_t node : roster.cut_off) book_.dismiss(NodeId{node});
}

// A node may be removed while it is waited for. Another may then hold its rows, so all members are asked afresh.
void StageRun::forget_former_members(const wire::RosterT& roster) {
  std::set<NodeId> former = scope_.only;
  for (const wire::RosterEntryT& entry : roster.members) former.erase(NodeId{entry.node});
  for (const NodeId node : former) {
    if (book_.is_settled(node) || awaited_.erase(node) == 0) continue;
    heard_.erase(node);
    context_.attendance.forget(node);
    context_.spoiled = context_.spoiled || context_.order.only.empty();
  }
}

void StageRun::on_partial(NodeId from, wire::PartialT partial, std::shared_ptr<Unencoded> unencoded) {
  for (const wire::CoverageT& coverage : partial.coverages) context_.network_bytes += coverage.network_bytes;
  book_.enter(from, std::move(partial), std::move(unencoded));
}

void StageRun::dismiss(NodeId node, const Absence& absence) {
  absences_.try_emplace(node, absence);
  book_.dismiss(node);
}

void StageRun::act_on_news(Instant now) {
  CoverageBook::News news = book_.take_news();
  context_.spoiled = context_.spoiled || news.spoiled;
  for (Piece& piece : news.pieces) context_.output.pieces.emplace_back(context_.order.id, std::move(piece));
  for (const wire::CoverageT& coverage : news.settled) context_.attendance.credit(coverage);
  for (const NodeId node : news.dropped) {
    awaited_.erase(node);
    if (!asks(node)) continue;
    const auto absence = absences_.find(node);
    context_.attendance.drop(node, absence != absences_.end() ? std::optional(absence->second) : std::nullopt, now);
  }
  // One node that is still awaited is enough to tell that the run goes on.
  while (!awaited_.empty() && book_.is_settled(*awaited_.begin())) {
    const NodeId node = awaited_.extract(awaited_.begin()).value();
    context_.attendance.note_holdings(node, book_.holdings_of(node));
  }

  const std::size_t known = dismissed_.size();
  for (const NodeId node : news.dismissed) {
    heard_.erase(node);
    if (scope_.excluded.insert(node).second) dismissed_.insert(node);
  }
  if (is_finished()) {
    book_.close();
    context_.spoiled = context_.spoiled || book_.take_news().spoiled;
  } else if (!dismissed_.empty() && (dismissed_.size() > known || !news.dropped.empty())) {
    progress_at_ = now;
    for (const auto& [node, heard] : heard_) send_forfeit(node);
    send_offer();
  }
}

void StageRun::send_forfeit(NodeId holder) {
  wire::ForfeitT forfeit{.covered = book_.covered_tasks(holder)};
  for (const NodeId node : dismissed_) forfeit.takers.push_back(raw(node));
  send(holder, std::move(forfeit));
}

void StageRun::on_lost(NodeId peer) {
  if (!dismissed_.empty() && heard_.contains(peer)) send_forfeit(peer);
}

bool StageRun::is_finished() const { return (has_roster_ || !scope_.only.empty()) && awaited_.empty(); }

void StageRun::tick(Instant now) {
  if (now < check_at_) return;
  if (!has_roster_ && scope_.only.empty()) return await_roster(now);

  check_at_ = kNever;
  for (const auto& [node, heard] : heard_) {
    if (heard + timeout() > now) {
      check_at_ = std::min(check_at_, heard + timeout());
      continue;
    }
    dismiss(node, {"silent for " + format_duration(timeout()), heard});
    progress_at_ = now;
  }
  // Messages between peers were lost. Twice the timeout, so that a silent node is always blamed first.
  if (progress_at_ + 2 * timeout() <= now) {
    for (const NodeId node : book_.stragglers()) book_.dismiss(node);  // One may be on no roster that arrived.
    for (const NodeId node : awaited_) book_.dismiss(node);
    progress_at_ = now;
  }
  check_at_ = std::min(check_at_, progress_at_ + 2 * timeout());
  act_on_news(now);
}

void StageRun::await_roster(Instant now) {
  check_at_ = context_.attendance.deadline();
  if (now < check_at_) return;
  const std::string who = coordinator_ ? fmt::format("the coordinator {} did not answer", coordinator_->name)
                                       : std::string("no coordinator was elected");
  context_.error = fail(Errc::missing_node,
                        "{} within {}; most of the voters must be up (see gridfold status), or use --local to ask "
                        "this node alone",
                        who, format_duration(std::max(timeout(), context_.order.wait)))
                       .value();
}

void StageRun::close() {
  if (context_.order.local) send(context_.self, wire::CloseT{});
  if (coordinator_) send(coordinator_->id, wire::CloseT{});
}

}  // namespace gridfold
