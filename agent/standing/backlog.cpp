#include "agent/standing/backlog.hpp"

#include <algorithm>

namespace gridfold::standing {
namespace {

constexpr std::int64_t kSpanGrowth = 4;     // A search's spans grow with age, since most late rows are recent.
constexpr std::int64_t kCloserSpans = 16;   // A span that differs is cut into so many.
constexpr std::size_t kMaxFailed = 65'536;  // With more, they are all tried again.
constexpr Duration kFirstRetryGap = std::chrono::seconds(1);
constexpr Duration kLongestRetryGap = std::chrono::hours(1);

}  // namespace

std::pair<PeriodNumber, PeriodNumber> Ledger::uncompared(const Outlook& outlook) const {
  std::optional<PeriodNumber> left;
  for (auto basis = bases.rbegin(); basis != bases.rend(); ++basis) {
    if (!basis->second.missing.empty() && (!left || basis->first == *left - 1)) left = basis->first;
  }
  if (!left) return {};
  return {std::max(outlook.first, *left - (outlook.due - outlook.watched)), std::min(*left, outlook.watched)};
}

Backlog::Backlog(std::string self, Ledger ledger, const Outlook& outlook, Duration search_gap)
    : self_(std::move(self)),
      claims_(std::move(ledger.claims)),
      unread_(std::move(ledger.unread)),
      ledger_mark_(outlook.ledger_mark),
      search_gap_(search_gap) {
  for (const auto& [period, basis] : ledger.bases)
    entries_[period] = {basis, basis, outlook.due, ledger.lost.contains(period)};
}

bool Backlog::is_outdated(const Outlook& outlook) const {
  return outlook.ledger_mark != ledger_mark_ || !std::ranges::includes(outlook.down, unread_) ||
         redone_ >= kMaxOldIncomplete / 2;
}

std::optional<Step> Backlog::next(const Outlook& outlook, Instant now) {
  due_ = outlook.due;
  forget_old(outlook);
  const PeriodNumber newest = outlook.due - 1;
  if (newest >= outlook.first && claims_.at(newest) == nullptr && !failed_.contains(newest)) {
    return search(outlook, now, newest);
  }
  if (closer_.empty() && !entries_.empty() && is_search_due(outlook, now)) return search(outlook, now, std::nullopt);
  if (closer_.empty() && absent_.empty()) search_uncompared(outlook);
  if (!closer_.empty()) return closer_.front();
  std::optional<PeriodNumber> period = next_to_run(outlook);
  if (!period) period = next_to_retry(outlook, now);
  return period ? std::optional(Step{period, {*period, *period + 1}}) : std::nullopt;
}

void Backlog::forget_old(const Outlook& outlook) {
  std::size_t incomplete = 0;
  for (auto after = entries_.lower_bound(outlook.watched); after != entries_.begin();) {
    const auto& [period, entry] = *--after;
    if (entry.tried.missing.empty() ? entry.stale || !entry.compared : ++incomplete <= kMaxOldIncomplete) continue;
    failed_.erase(period);
    after = entries_.erase(after);
  }
}

void Backlog::search_uncompared(const Outlook& outlook) {
  std::vector<PeriodNumber> edges;
  for (const auto& [period, entry] : entries_) {
    if (period >= outlook.watched || entry.compared || !entry.tried.missing.empty()) continue;
    if (edges.empty()) edges = {period, period};
    if (period == edges.back() && period - edges.front() < kMaxWatchedPeriods) ++edges.back();
  }
  if (!edges.empty()) closer_.push_back({.edges = std::move(edges)});
}

// A node may be up and yet missing from jobs, as while it restores a table.
bool Backlog::is_search_due(const Outlook& outlook, Instant now) const {
  if (!searched_ || searched_->due < outlook.due) return true;  // After a clock was set back, results fall due again.
  const bool may_be_back =
      !std::ranges::includes(outlook.down, absent_) || !std::ranges::includes(outlook.down, searched_->down);
  if (may_be_back && outlook.down != searched_->down) return true;
  const bool may_have_late_rows = outlook.input_mark != searched_->input_mark && outlook.watched < outlook.due;
  return now >= searched_->when + search_gap_ && (may_be_back || may_have_late_rows);
}

// In a large fleet some node is always away. So a run that only trades one for another waits until the period is twice
// as old as at the last, and is made only while that is watched.
bool Backlog::needs_redo(PeriodNumber period, const Entry& entry, const Outlook& outlook) const {
  if (entry.stale) return true;
  if (std::ranges::includes(absent_, entry.tried.missing)) return false;
  return std::ranges::includes(entry.kept.missing, absent_) ||
         (period >= outlook.watched && outlook.due - period >= 2 * (entry.tried_at - period));
}

// Old periods wait for an unread node, whose results may be of readings that have since expired.
std::optional<PeriodNumber> Backlog::next_to_run(const Outlook& outlook) const {
  for (auto after = entries_.lower_bound(outlook.due); after != entries_.begin();) {
    const auto& [period, entry] = *--after;
    if (needs_redo(period, entry, outlook) && !failed_.contains(period)) return period;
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

std::optional<PeriodNumber> Backlog::next_to_retry(const Outlook& outlook, Instant now) {
  failed_.erase(failed_.lower_bound(outlook.due), failed_.end());
  if (failed_.empty() || now < retry_at_) return std::nullopt;
  const auto later = failed_.upper_bound(last_retried_);
  last_retried_ = later != failed_.end() ? *later : *failed_.begin();
  retry_gap_ = std::clamp(2 * retry_gap_, kFirstRetryGap, kLongestRetryGap);
  retry_at_ = now + retry_gap_;
  return last_retried_;
}

// Periods with no result get spans of their own, so that they do not hide changes in their neighbours.
Step Backlog::search(const Outlook& outlook, Instant now, std::optional<PeriodNumber> period) {
  searched_ = {now, outlook.input_mark, outlook.down, outlook.due};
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
  Basis basis{found.digests.at(step.edges.size() - 2), found.missing};
  basis.input.readings += found.stood_in;
  return basis;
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
    entry.tried = {found.digests.at(step.edges.size() - 2), found.missing};
    entry.tried_at = due_;
    entry.stale = false;
    retry_at_ = {};  // What made others fail may be over.
    if (failed_.erase(*step.period) > 0) retry_gap_ = {};
    if (kept_as) {
      if (!entry.kept.missing.empty()) ++redone_;
      entry.kept = basis_of(step, found);
      claims_.overlay({self_, *kept_as, *step.period, *step.period + 1});
    }
  }
  for (std::size_t span = 0; span + 1 < step.edges.size(); ++span) {
    compare(step.edges[span], step.edges[span + 1], found.digests.at(span));
  }
}

// Without a node the digests differ anyway. Then only more readings are news, and only if no other has come back.
void Backlog::compare(PeriodNumber first, PeriodNumber end, const Digest& found) {
  const auto span = std::ranges::subrange(entries_.lower_bound(first), entries_.lower_bound(end));
  if (std::ranges::distance(span) != end - first) return;
  Digest known;
  bool lacks_the_same = true;
  for (const auto& [period, entry] : span) {
    known += entry.tried.input;
    lacks_the_same &= std::ranges::includes(absent_, entry.tried.missing);
  }
  const bool differs = absent_.empty() ? found != known : lacks_the_same && found.readings > known.readings;
  const std::int64_t spans = std::min(end - first, kCloserSpans);
  for (auto& [period, entry] : span) entry.compared = absent_.empty() && (!differs || spans == 1);
  if (!differs) return;
  if (spans == 1) {
    Entry& entry = span.front().second;
    const bool would_be_declined = absent_.empty() && found.readings < entry.kept.input.readings;
    if (would_be_declined) entry.tried = {found};
    entry.stale = !would_be_declined;
    return;
  }
  Step closer;
  for (std::int64_t edge = 0; edge <= spans; ++edge) closer.edges.push_back(first + (end - first) * edge / spans);
  if (std::ranges::find(closer_, closer.edges, &Step::edges) == closer_.end()) closer_.push_back(std::move(closer));
}

void Backlog::fail(const Step& step) {
  if (failed_.size() == kMaxFailed) failed_.clear();
  if (step.period) failed_.insert(*step.period);
  if (!step.period || step.edges.size() > 2) searched_.reset();
}

Backlog::Tally Backlog::tally(const Outlook& outlook) const {
  Tally tally{.to_run = std::max<std::int64_t>(outlook.due - outlook.first, 0)};
  for (const auto& [first, claim] : claims_.winners()) {
    tally.to_run -= std::max<std::int64_t>(std::min(claim.end, outlook.due) - std::max(first, outlook.first), 0);
  }
  for (const auto& [period, entry] : entries_) {
    if (needs_redo(period, entry, outlook)) ++tally.to_run;
    if (entry.tried.missing.empty() && entry.tried.input.readings < entry.kept.input.readings) ++tally.outlasting;
    if (!entry.kept.missing.empty()) ++tally.incomplete;
  }
  return tally;
}

}  // namespace gridfold::standing
