#include "agent/owner/coverage_book.hpp"

#include <algorithm>

namespace gridfold {

bool CoverageBook::Account::adopt(std::uint64_t named_snapshot) {
  if (!snapshot) snapshot = named_snapshot;
  return snapshot == named_snapshot;
}

bool CoverageBook::Account::add(const wire::TaskSpan& span) {
  const std::uint32_t end = span.first() + span.count();
  if (end <= span.first() || !adopt(span.snapshot())) return false;
  const auto after = covered.lower_bound(end);
  if (after != covered.begin() && std::prev(after)->second > span.first()) return false;
  covered.emplace_hint(after, span.first(), end);
  covered_count += span.count();
  return is_within_bounds();
}

bool CoverageBook::Account::is_within_bounds() const {
  return !tasks || covered.empty() || covered.rbegin()->second <= *tasks;
}

bool CoverageBook::enter(NodeId sender, const wire::PartialT& partial) {
  Account& account = accounts_[sender];
  if (!account.adopt(partial.snapshot) || partial.sequence != account.next_sequence++) return false;
  account.in_mid_partial = !partial.coverage;
  if (!partial.coverage) return true;
  account.tasks = partial.coverage->tasks_held;
  return account.is_within_bounds() && std::ranges::all_of(partial.coverage->spans, [&](const wire::TaskSpan& span) {
           account.run += span.count();
           if (NodeId{span.holder()} != sender) account.borrowed += span.count();
           return accounts_[NodeId{span.holder()}].add(span);
         });
}

bool CoverageBook::is_complete(NodeId node) const {
  const auto found = accounts_.find(node);
  return found != accounts_.end() && found->second.tasks == found->second.covered_count &&
         !found->second.in_mid_partial;
}

bool CoverageBook::has_traces_of(NodeId node) const {
  const auto found = accounts_.find(node);
  return found != accounts_.end() && (found->second.covered_count > 0 || found->second.in_mid_partial);
}

std::vector<wire::TaskSpan> CoverageBook::covered_tasks(NodeId holder) const {
  std::vector<wire::TaskSpan> spans;
  const auto found = accounts_.find(holder);
  if (found == accounts_.end()) return spans;
  for (const auto& [first, end] : found->second.covered) {
    spans.emplace_back(*found->second.snapshot, raw(holder), first, end - first);
  }
  return spans;
}

CoverageBook::Counts CoverageBook::counts(NodeId node) const {
  const auto found = accounts_.find(node);
  if (found == accounts_.end()) return {};
  return {found->second.covered_count, found->second.run, found->second.borrowed};
}

}  // namespace gridfold
