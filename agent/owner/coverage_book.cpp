#include "agent/owner/coverage_book.hpp"

#include <algorithm>
#include <iterator>

namespace gridfold {

bool CoverageBook::Account::add(const wire::TaskSpan& span, std::uint32_t part) {
  const std::uint32_t end = span.first() + span.count();
  if (end <= span.first() || (tasks && end > *tasks)) return false;
  Spans& spans = covered[part];
  const auto after = spans.lower_bound(end);
  if (after != spans.begin() && std::prev(after)->second > span.first()) return false;
  spans.emplace_hint(after, span.first(), end);
  covered_parts += span.count();
  return true;
}

bool CoverageBook::Account::fits(std::uint32_t task_count) const {
  return std::ranges::all_of(covered,
                             [=](const Spans& spans) { return spans.empty() || spans.rbegin()->second <= task_count; });
}

void CoverageBook::enter(NodeId sender, wire::PartialT partial, std::shared_ptr<Unencoded> unencoded) {
  if (is_dismissed(sender)) return;
  if (!streams_.enter(sender, partial)) return dismiss(sender);
  const PartialStreams::Key stream = PartialStreams::key_of(sender, partial);
  Lot& lot = arriving_[stream];
  if (const std::uint64_t bytes = partial.piece.size(); bytes > 0) hold(lot, std::move(partial.piece), bytes);
  if (const std::uint64_t bytes = unencoded ? unencoded->bytes : 0; unencoded) hold(lot, std::move(unencoded), bytes);
  if (partial.coverages.empty()) return;
  lot.coverages = std::move(partial.coverages);
  take_whole(std::move(arriving_.extract(stream).mapped()));
}

void CoverageBook::hold(Lot& lot, Piece piece, std::uint64_t bytes) {
  const std::uint64_t encoded_bytes = std::holds_alternative<Bytes>(piece) ? bytes : 0;
  lot.pieces.push_back(std::move(piece));
  lot.bytes += bytes;
  lot.encoded_bytes += encoded_bytes;
  held_bytes_ += bytes;
  held_encoded_bytes_ += encoded_bytes;
  if (lot.merged || held_bytes_ > hold_bytes_) release(lot);
}

void CoverageBook::release(Lot& lot) {
  std::ranges::move(std::exchange(lot.pieces, {}), std::back_inserter(news_.pieces));
  held_bytes_ -= std::exchange(lot.bytes, 0);
  held_encoded_bytes_ -= std::exchange(lot.encoded_bytes, 0);
  lot.merged = true;
}

void CoverageBook::discard(Lot& lot) {
  news_.spoiled = news_.spoiled || lot.merged;
  lot.pieces.clear();
  release(lot);
  for (const wire::CoverageT& coverage : lot.coverages) mark_dismissed(NodeId{coverage.runner});
}

void CoverageBook::take_whole(Lot lot) {
  std::vector<Entry> entries;
  if (!std::ranges::all_of(lot.coverages, [&](const auto& coverage) { return book(coverage, entries); })) {
    strike(entries);
    discard(lot);
    drop_the_incomplete();
    // Even a refused partial tells how many tasks its runners hold, which others may all have run.
    for (const wire::CoverageT& coverage : lot.coverages) settle_from(NodeId{coverage.runner});
    return;
  }
  for (const Entry& entry : entries) lot.holders.insert(entry.holder);
  std::set<NodeId> touched = lot.holders;
  for (const wire::CoverageT& coverage : lot.coverages) touched.insert(NodeId{coverage.runner});
  if (lot.holders.empty()) {
    release(lot);
    std::ranges::move(lot.coverages, std::back_inserter(news_.settled));
  } else {
    for (const NodeId holder : lot.holders) accounts_[holder].lots.insert(lots_);
    unsettled_.try_emplace(lots_++, std::move(lot), std::move(entries));
  }
  for (const NodeId node : touched) settle_from(node);
}

bool CoverageBook::book(const wire::CoverageT& coverage, std::vector<Entry>& entries) {
  Account& runner = accounts_[NodeId{coverage.runner}];
  if (runner.dismissed || !adopt(NodeId{coverage.runner}, coverage.snapshot)) return false;
  if (runner.tasks.value_or(coverage.tasks_held) != coverage.tasks_held || !runner.fits(coverage.tasks_held))
    return false;
  runner.tasks = coverage.tasks_held;
  runner.holdings.version = {coverage.lineage, coverage.readings};
  runner.holdings.contents = coverage.contents;
  if (!coverage.census.empty()) runner.holdings.census = coverage.census;
  if (!coverage.digests.empty()) runner.holdings.digests = coverage.digests;
  for (const wire::TaskSpan& span : coverage.spans) {
    const NodeId holder{span.holder()};
    if (accounts_[holder].dropped || !adopt(holder, span.snapshot())) return false;
    for (std::uint32_t part = 0; part < kKeyParts; ++part) {
      if ((coverage.parts >> part & 1) == 0) continue;
      if (!accounts_[holder].add(span, part)) return false;
      entries.push_back({holder, part, span.first()});
    }
  }
  return true;
}

bool CoverageBook::adopt(NodeId node, std::uint64_t snapshot) {
  Account& account = accounts_[node];
  if (!account.snapshot) account.snapshot = snapshot;
  if (account.snapshot != snapshot) mark_dismissed(node);
  return account.snapshot == snapshot;
}

void CoverageBook::strike(const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    Account& account = accounts_[entry.holder];
    account.covered_parts -= account.covered[entry.part].extract(entry.first).mapped() - entry.first;
  }
}

// Settles the partials that are tied to the node's, if every node that they cover is complete.
void CoverageBook::settle_from(NodeId node) {
  std::set<LotId> tied;
  std::set<NodeId> seen{node};
  if (!accounts_[node].is_complete()) return;
  for (std::vector<NodeId> frontier{node}; !frontier.empty();) {
    const Account& account = accounts_[frontier.back()];
    frontier.pop_back();
    for (const LotId id : account.lots) {
      if (!tied.insert(id).second) continue;
      for (const NodeId holder : unsettled_.at(id).first.holders) {
        if (!accounts_[holder].is_complete()) return;
        if (seen.insert(holder).second) frontier.push_back(holder);
      }
    }
  }
  for (const NodeId holder : seen) accounts_[holder].lots.clear();
  for (const LotId id : tied) {
    Lot lot = std::move(unsettled_.extract(id).mapped().first);
    release(lot);
    std::ranges::move(lot.coverages, std::back_inserter(news_.settled));
  }
}

void CoverageBook::dismiss(NodeId node) {
  mark_dismissed(node);
  drop_the_incomplete();
}

void CoverageBook::mark_dismissed(NodeId node) {
  if (std::exchange(accounts_[node].dismissed, true)) return;
  news_.dismissed.push_back(node);
  suspects_.push_back(node);
  auto stream = arriving_.lower_bound({node, 0, false});
  for (; stream != arriving_.end() && get<NodeId>(stream->first) == node; stream = arriving_.erase(stream)) {
    discard(stream->second);
  }
}

void CoverageBook::drop_the_incomplete() {
  while (!suspects_.empty()) {
    const NodeId node = suspects_.back();
    suspects_.pop_back();
    Account& account = accounts_[node];
    if (account.is_complete() || std::exchange(account.dropped, true)) continue;
    news_.dropped.push_back(node);
    while (!account.lots.empty()) {
      auto entry = unsettled_.extract(*account.lots.begin());
      auto& [lot, entries] = entry.mapped();
      strike(entries);
      discard(lot);
      for (const NodeId holder : lot.holders) {
        accounts_[holder].lots.erase(entry.key());
        if (accounts_[holder].dismissed) suspects_.push_back(holder);
      }
    }
  }
}

void CoverageBook::close() {
  for (auto& [stream, lot] : std::exchange(arriving_, {})) discard(lot);
  for (const auto& [node, account] : accounts_) {
    if (!account.lots.empty()) mark_dismissed(node);
  }
  drop_the_incomplete();
}

bool CoverageBook::is_dismissed(NodeId node) const {
  const auto found = accounts_.find(node);
  return found != accounts_.end() && found->second.dismissed;
}

bool CoverageBook::is_settled(NodeId node) const {
  const auto found = accounts_.find(node);
  return found != accounts_.end() && found->second.is_complete() && found->second.lots.empty();
}

std::vector<NodeId> CoverageBook::stragglers() const {
  std::vector<NodeId> nodes;
  for (const auto& [node, account] : accounts_) {
    if (!account.lots.empty() && !account.is_complete()) nodes.push_back(node);
  }
  return nodes;
}

std::vector<wire::TaskSpan> CoverageBook::covered_tasks(NodeId holder) const {
  std::vector<wire::TaskSpan> spans;
  const auto found = accounts_.find(holder);
  if (found == accounts_.end()) return spans;
  for (const auto& [first, end] : found->second.covered[0]) {
    spans.emplace_back(*found->second.snapshot, raw(holder), first, end - first);
  }
  return spans;
}

}  // namespace gridfold
