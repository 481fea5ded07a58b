#include "agent/standing/backlog.hpp"

#include <algorithm>

namespace gridfold::standing {
namespace {

constexpr std::int64_t kSpanGrowth = 4;       // A search's spans grow with age, since most late rows are recent.
constexpr std::int64_t kCloserSpans = 16;     // A span that differs is cut into so many.
constexpr std::size_t kMaxPassedOver = 1024;  // Failed periods. With more, they are all tried again.

}  // namespace

Backlog::Backlog(std::string self, Ledger ledger, const Outlook& outlook, Duration search_gap)
    : self_(std::move(self)),
      claims_(std::move(ledger.claims)),
      unread_(std::move(ledger.unread)),
      ledger_mark_(outlook.ledger_mark),
      search_gap_(search_gap) {
  for (const auto& [period, basis] : ledger.bases) entries_[period] = {basis, basis};
}

bool Backlog::is_outdated(const Outlook& outlook) const {
  return outlook.ledger_mark != ledger_mark_ || !std::ranges::includes(outlook.down, unread_);
}

std::optional<Step> Backlog::next(const Outlook& outlook, Instant now) {
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.first < outlook.watched && entry.second.tried.missing.empty() && !entry.second.stale;
  });
  const PeriodNumber newest = outlook.due - 1;
  if (newest >= outlook.first && claims_.at(newest) == nullptr && !failed_.contains(newest)) {
    return search(outlook, now, newest);
  }
  if (!closer_.empty()) return closer_.front();
  if (!entries_.empty() && is_search_due(outlook, now)) return search(outlook, now, std::nullopt);
  if (const std::optional<PeriodNumber> period = next_to_run(outlook)) return Step{period, {*period, *period + 1}};
  failed_.clear();
  return std::nullopt;
}

// A node may be up and yet missing from jobs, as while it restores a table.
bool Backlog::is_search_due(const Outlook& outlook, Instant now) const {
  if (!searched_) return true;
  const bool may_be_back =
      !std::ranges::includes(outlook.down, absent_) || !std::ranges::includes(outlook.down, searched_->down);
  if (may_be_back && outlook.down != searched_->down) return true;
  const bool may_have_late_rows = outlook.input_mark != searched_->input_mark && outlook.watched < outlook.due;
  return now >= searched_->when + search_gap_ && (may_be_back || may_have_late_rows);
}

bool Backlog::needs_redo(const Entry& entry) const {
  return entry.stale || !std::ranges::includes(absent_, entry.tried.missing);
}

// Old periods wait for an unread node, whose results may be of readings that have since expired.
std::optional<PeriodNumber> Backlog::next_to_run(const Outlook& outlook) const {
  for (const auto& [period, entry] : entries_) {
    if (period < outlook.due && needs_redo(entry) && !failed_.contains(period)) return period;
  }
  PeriodNumber period = unread_.empty() ? outlook.first : std::max(outlook.first, outlook.watched);
  while (period < outlook.due) {
    const Claim* claim = claims_.at(period);
    const bool has_basis = period < outlook.watched || entries_.contains(period);
    if ((claim == nullptr || !has_basis) && !failed_.contains(period)) return period;
    period = claim != nullptr && period < outlook.watched ? std::min(claim->end, outlook.watched) : period + 1;
  }
  return std::nullopt;
}

// Periods with no result get spans of their own, so that they do not hide changes in their neighbours.
Step Backlog::search(const Outlook& outlook, Instant now, std::optional<PeriodNumber> period) {
  searched_ = {now, outlook.input_mark, outlook.down};
  const PeriodNumber oldest = std::min(std::max(outlook.first, outlook.watched), outlook.due - 1);
  Step step{period, {outlook.due}};
  std::int64_t reach = 1;
  for (PeriodNumber edge = outlook.due - 1; edge >= oldest && step.edges.size() < kMaxEdges; --edge) {
    const bool is_reached = outlook.due - edge == reach;
    if (is_reached) reach *= kSpanGrowth;
    if (is_reached || edge == oldest || entries_.contains(edge) != entries_.contains(edge - 1)) {
      step.edges.push_back(edge);
    }
  }
  std::ranges::reverse(step.edges);
  return step;
}

Basis Backlog::basis_of(const Step& step, const Findings& found) {
  return {found.digests.at(step.edges.size() - 2), found.missing};
}

std::optional<std::int64_t> Backlog::judge(const Step& step, const Findings& found, std::int64_t clock) const {
  if (!step.period) return std::nullopt;
  if (const auto entry = entries_.find(*step.period); entry != entries_.end()) {
    const Basis& kept = entry->second.kept;
    const std::uint64_t readings = basis_of(step, found).input.readings;
    if (readings < kept.input.readings) return std::nullopt;
    if (readings == kept.input.readings && !std::ranges::includes(kept.missing, found.missing)) return std::nullopt;
  }
  return claims_.serial_for(self_, *step.period, clock);
}

void Backlog::finish(const Step& step, const Findings& found, std::optional<std::int64_t> kept_as) {
  if (!step.period && !closer_.empty()) closer_.pop_front();
  if (!std::ranges::includes(found.missing, absent_) && step.edges.size() == 2 && step.period) searched_.reset();
  absent_ = found.missing;
  if (step.period) {
    Entry& entry = entries_[*step.period];
    entry.tried = basis_of(step, found);
    entry.stale = false;
    if (kept_as) {
      entry.kept = entry.tried;
      claims_.overlay({self_, *kept_as, *step.period, *step.period + 1});
    }
  }
  for (std::size_t span = 0; span + 1 < step.edges.size(); ++span) {
    compare(step.edges[span], step.edges[span + 1], found.digests.at(span));
  }
}

// Without a node the digests differ anyway, so then only more readings are news.
void Backlog::compare(PeriodNumber first, PeriodNumber end, const Digest& found) {
  Digest known;
  for (PeriodNumber period = first; period < end; ++period) {
    const auto entry = entries_.find(period);
    if (entry == entries_.end()) return;
    known += entry->second.tried.input;
  }
  if (absent_.empty() ? found == known : found.readings <= known.readings) return;
  const std::int64_t spans = std::min(end - first, kCloserSpans);
  if (spans == 1) {
    entries_.at(first).stale = true;
    return;
  }
  Step closer;
  for (std::int64_t edge = 0; edge <= spans; ++edge) closer.edges.push_back(first + (end - first) * edge / spans);
  if (std::ranges::find(closer_, closer.edges, &Step::edges) == closer_.end()) closer_.push_back(std::move(closer));
}

void Backlog::fail(const Step& step) {
  if (failed_.size() == kMaxPassedOver) failed_.clear();
  if (step.period) failed_.insert(*step.period);
  if (!step.period || step.edges.size() > 2) searched_.reset();
}

Backlog::Tally Backlog::tally(const Outlook& outlook) const {
  Tally tally{.to_run = std::max<std::int64_t>(outlook.due - outlook.first, 0)};
  for (const auto& [first, claim] : claims_.winners()) {
    tally.to_run -= std::max<std::int64_t>(std::min(claim.end, outlook.due) - std::max(first, outlook.first), 0);
  }
  for (const auto& [period, entry] : entries_) {
    if (needs_redo(entry)) ++tally.to_run;
    if (!entry.kept.missing.empty()) ++tally.incomplete;
  }
  return tally;
}

}  // namespace gridfold::standing
