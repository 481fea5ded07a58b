#include "agent/owner/owned_stage.hpp"

#include <algorithm>

#include "schema/text.hpp"

namespace gridfold {

OwnedStage::OwnedStage(NamedNode self, StageOrder order, Instant now, OwnerOutput& output)
    : self_(std::move(self)), order_(std::move(order)), output_(output), progress_at_(now), check_at_(now + timeout()) {
  order_.brief.owner = raw(self_.id);
  report_.policy = order_.policy;
  if (!order_.local) return;
  members_[self_.id] = {self_.name, now};
  send(self_.id, start_message(order_.brief, Term{}, UINT64_MAX));
}

void OwnedStage::offer_to(const NamedNode& coordinator, Instant now) {
  if (order_.local) return;
  coordinator_ = coordinator;
  offered_.try_emplace(coordinator.id, now);
  send_offer();
}

void OwnedStage::send_offer() {
  if (!coordinator_) return;
  wire::OfferT offer;
  offer.brief = std::make_unique<wire::BriefT>(order_.brief);
  offer.policy = order_.policy;
  offer.merge = raw(order_.merge);
  for (const NodeId node : order_.left_out) offer.excluded.push_back(raw(node));
  for (const auto& [node, member] : members_) {
    if (member.standing == Standing::gone) offer.excluded.push_back(raw(node));
  }
  send(coordinator_->id, std::move(offer));
}

void OwnedStage::receive(NodeId from, JobBody body, Instant now) {
  const auto member = members_.find(from);
  const bool present = member == members_.end() || member->second.standing == Standing::present;
  if (member != members_.end()) member->second.heard = now;
  const bool from_coordinator = coordinator_ && coordinator_->id == from;

  if (const auto* roster = std::get_if<wire::RosterT>(&body); roster && from_coordinator) {
    on_roster(*roster, now);
  } else if (const auto* failed = std::get_if<wire::FailedT>(&body); failed && (present || from_coordinator)) {
    Error error = from_wire(*failed);
    if (from != self_.id) error.message = fmt::format("on {}: {}", name_of(from), error.message);
    end(std::move(error));
  } else if (auto* partial = std::get_if<wire::PartialT>(&body); partial && present) {
    on_partial(from, *partial, now);
  } else if (const auto* alive = std::get_if<wire::AliveT>(&body); alive && present && alive->busy) {
    progress_at_ = now;
  }
  end_if_complete();
}

void OwnedStage::on_roster(const wire::RosterT& roster, Instant now) {
  if (members_.empty()) progress_at_ = now;
  std::vector<NodeId> down;
  for (const wire::RosterEntryT& entry : roster.members) {
    const NodeId node{entry.node};
    const bool was_coordinator = offered_.contains(node) && node != coordinator_->id;
    Member& member =
        members_.try_emplace(node, Member{entry.name, was_coordinator ? offered_[node] : now}).first->second;
    if (order_.left_out.contains(node)) member.standing = Standing::missing;
    if (!entry.up && member.standing == Standing::present) down.push_back(node);
  }
  lose(down, "down");
  if (roster.merge_broken && !order_.left_out.empty()) end(Rerun{"a node was lost in a merge", order_.left_out, true});
}

void OwnedStage::on_partial(NodeId from, wire::PartialT& partial, Instant now) {
  progress_at_ = now;
  if (!book_.enter(from, partial)) {
    return end(Rerun{fmt::format("a node restarted, or messages from {} were lost", name_of(from)), order_.left_out});
  }
  if (!partial.piece.empty()) output_.pieces.emplace_back(order_.id, std::move(partial.piece));
  for (const wire::CoverageT& coverage : partial.coverages) {
    report_.network_bytes += coverage.network_bytes;
    if (!has_first_part(coverage.parts)) continue;
    if (MergeShape{coverage.shape} != MergeShape::direct) report_.merge = gridfold::name_of(MergeShape{coverage.shape});
    report_.rows_scanned += coverage.rows;
    report_.moved_bytes += coverage.moved_bytes;
    report_.retries += coverage.retries;
    report_.backups += coverage.backups;
  }
}

void OwnedStage::lose(const std::vector<NodeId>& nodes, std::string_view how) {
  std::vector<std::string> missing;
  for (const NodeId node : nodes) {
    Member& member = members_.at(node);
    member.standing = book_.is_complete(node) ? Standing::gone : Standing::missing;
    if (member.standing == Standing::gone) continue;
    missing.push_back(member.name);
    order_.left_out.insert(node);
  }
  if (!missing.empty() && !order_.partial) {
    const bool one = missing.size() == 1;
    return end(fail(Errc::missing_node, "{} {} {}, so the answer would be incomplete; bring {} back, or use --partial",
                    format_list(missing), one ? "is" : "are", how, one ? "it" : "them")
                   .value());
  }
  for (const NodeId node : nodes) withdraw(node);
  if (!nodes.empty()) send_offer();
}

void OwnedStage::withdraw(NodeId taker) {
  for (const auto& [holder, member] : members_) {
    if (member.standing != Standing::present || book_.is_complete(holder)) continue;
    send(holder, wire::ForfeitT{.taker = raw(taker), .covered = book_.covered_tasks(holder)});
  }
}

void OwnedStage::tick(Instant now) {
  if (now < check_at_) return;
  const std::string waited = format_duration(timeout());
  if (members_.empty()) {
    const std::string who = coordinator_ ? fmt::format("the coordinator {} did not answer", coordinator_->name)
                                         : std::string("no coordinator was elected");
    return end(fail(Errc::missing_node,
                    "{} within {}; most of the voters must be up (see gridfold status), or use --local to ask this "
                    "node alone",
                    who, waited)
                   .value());
  }
  std::vector<NodeId> silent;
  check_at_ = kNever;
  for (const auto& [node, member] : members_) {
    if (member.standing != Standing::present) continue;
    if (member.heard + timeout() <= now) {
      silent.push_back(node);
    } else {
      check_at_ = std::min(check_at_, member.heard + timeout());
    }
  }
  if (!silent.empty()) progress_at_ = now;
  lose(silent, "silent for " + waited);
  end_if_complete();

  // Twice the timeout, so that a silent node is always blamed first.
  const Instant stalled_at = progress_at_ + 2 * timeout();
  check_at_ = std::min(check_at_, stalled_at);
  if (stalled_at <= now) end(Rerun{"messages between nodes were lost", order_.left_out});
}

void OwnedStage::end_if_complete() {
  for (const NodeId node : order_.left_out) {
    if (book_.has_traces_of(node)) return end(Rerun{name_of(node) + " was lost", order_.left_out, true});
  }
  const auto is_settled = [&](const auto& entry) {
    return entry.second.standing == Standing::missing || book_.is_complete(entry.first);
  };
  if (over_ || members_.empty() || !std::ranges::all_of(members_, is_settled) || !book_.is_whole()) return;

  std::uint64_t borrowed = 0;
  for (const auto& [node, member] : members_) {
    const CoverageBook::Counts counts = book_.counts(node);
    report_.tasks += counts.held;
    borrowed += counts.borrowed;
    report_.versions[node] = member.standing == Standing::missing ? TableVersion{} : counts.version;
    if (member.standing == Standing::missing) {
      report_.missing.push_back(member.name);
    } else {
      report_.nodes.push_back(
          {member.name, counts.held, counts.run, counts.borrowed, counts.input_bytes, counts.busy_seconds});
    }
  }
  if (report_.tasks > 0) report_.locality = 1 - static_cast<double>(borrowed) / static_cast<double>(report_.tasks);
  end(std::move(report_));
}

void OwnedStage::end(StageEnding ending) {
  if (std::exchange(over_, true)) return;
  output_.endings.emplace_back(order_.id, std::move(ending));
  if (order_.local) send(self_.id, wire::CloseT{});
  if (coordinator_) send(coordinator_->id, wire::CloseT{});
}

std::string OwnedStage::name_of(NodeId node) const {
  const auto member = members_.find(node);
  return member != members_.end() ? member->second.name : fmt::format("node {}", raw(node));
}

}  // namespace gridfold
