#include "agent/owner/coverage_book.hpp"

#include <algorithm>
#include <cmath>

namespace gridfold {

bool CoverageBook::Account::adopt(std::uint64_t named_snapshot) {
  if (!snapshot) snapshot = named_snapshot;
  return snapshot == named_snapshot;
}

bool CoverageBook::Account::add(const wire::TaskSpan& span, PartSet parts) {
  const std::uint32_t end = span.first() + span.count();
  if (end <= span.first() || !adopt(span.snapshot())) return false;
  for (std::uint32_t part = 0; part < kKeyParts; ++part) {
    if ((parts >> part & 1) == 0) continue;
    Spans& spans = covered[part];
    const auto after = spans.lower_bound(end);
    if (after != spans.begin() && std::prev(after)->second > span.first()) return false;
    spans.emplace_hint(after, span.first(), end);
    covered_parts += span.count();
  }
  return is_within_bounds();
}

bool CoverageBook::Account::is_within_bounds() const {
  const auto ends_in_time = [this](const Spans& spans) { return spans.empty() || spans.rbegin()->second <= *tasks; };
  return !tasks || std::ranges::all_of(covered, ends_in_time);
}

bool CoverageBook::enter(NodeId sender, const wire::PartialT& partial) {
  return streams_.enter(sender, partial) &&
         std::ranges::all_of(partial.coverages, [this](const wire::CoverageT& coverage) { return enter(coverage); });
}

bool CoverageBook::enter(const wire::CoverageT& coverage) {
  Account& runner = accounts_[NodeId{coverage.runner}];
  runner.tasks = coverage.tasks_held;
  runner.version = {coverage.lineage, coverage.readings};
  if (!runner.adopt(coverage.snapshot) || !runner.is_within_bounds()) return false;
  for (const wire::TaskSpan& span : coverage.spans) {
    if (!accounts_[NodeId{span.holder()}].add(span, coverage.parts)) return false;
    if (!has_first_part(coverage.parts)) continue;
    runner.run += span.count();
    if (span.holder() != coverage.runner) runner.borrowed += span.count();
  }
  if (!has_first_part(coverage.parts)) return true;
  runner.input_bytes += coverage.input_bytes;
  if (std::isfinite(coverage.busy_s)) runner.busy_seconds += coverage.busy_s;
  return true;
}

bool CoverageBook::is_complete(NodeId node) const {
  const auto found = accounts_.find(node);
  return found != accounts_.end() && found->second.tasks &&
         std::uint64_t{*found->second.tasks} * kKeyParts == found->second.covered_parts && !streams_.is_open(node);
}

bool CoverageBook::is_whole() const {
  const auto all_or_nothing = [this](const auto& entry) {
    return is_complete(entry.first) || !has_traces_of(entry.first);
  };
  return streams_.all_ended() && std::ranges::all_of(accounts_, all_or_nothing);
}

bool CoverageBook::has_traces_of(NodeId node) const {
  const auto found = accounts_.find(node);
  return (found != accounts_.end() && found->second.covered_parts > 0) || streams_.is_open(node);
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

CoverageBook::Counts CoverageBook::counts(NodeId node) const {
  const auto found = accounts_.find(node);
  if (found == accounts_.end()) return {};
  const Account& account = found->second;
  return {account.covered_parts / kKeyParts,
          account.run,
          account.borrowed,
          account.input_bytes,
          account.busy_seconds,
          account.version};
}

}  // namespace gridfold
