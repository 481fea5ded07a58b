#include "agent/node/jobs/duplicate_check.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "agent/node/jobs/duplicate_search.hpp"
#include "schema/census_generated.h"
#include "schema/wire.hpp"

namespace gridfold {

// Names the readings in the overlap of one series' times on several nodes: it changes whenever they may have.
using OverlapMark = std::vector<std::uint64_t>;

struct DuplicateCheck::Memo {
  struct Listing {
    std::uint64_t digest = 0;
    std::shared_ptr<const std::vector<std::uint64_t>> series;
  };
  std::map<NodeId, Listing> listings;
  std::vector<std::uint64_t> shared;  // The series that are in several listings, sorted.
  std::set<NodeId> sharers;
  std::set<OverlapMark> cleared;
  TableVersions clean;  // The latest that passed.
};

namespace {

using Censuses = std::map<NodeId, wire::CensusT>;

bool includes(const TableVersions& whole, NodeId node, const TableVersion& version) {
  const auto same_node = whole.find(node);
  return (same_node == whole.end() ? TableVersion{} : same_node->second).includes(version);
}

// Nullopt unless each of `nodes` gave one.
std::optional<Censuses> censuses_of(const JobReport& report, const std::set<NodeId>& nodes) {
  Censuses censuses;
  for (const NodeId node : nodes) {
    const auto bytes = report.censuses.find(node);
    if (bytes == report.censuses.end()) return std::nullopt;
    Result<wire::CensusT> census = unpack<wire::CensusT>(bytes->second, "a census");
    if (!census) return std::nullopt;
    censuses[node] = std::move(*census);
  }
  return censuses;
}

class Inquiry {
 public:
  Inquiry(const TableSchema& table, const JobReport& job, const SideStages& stages, DuplicateCheck::Memo& memo)
      : table_(table), job_(job), stages_(stages), memo_(memo) {}

  Result<> run(const std::set<NodeId>& holders, const std::vector<std::uint64_t>& watched) {
    std::optional<Censuses> censuses = censuses_of(job_, holders);
    if (!censuses) return search(holders, {});
    GRIDFOLD_ASSIGN(const bool listed, refresh_listings(*censuses));
    if (!listed || memo_.shared.size() > kMaxSharedSeries) return search(holders, {});
    if (!std::ranges::includes(watched, memo_.shared)) {
      std::set<NodeId> sharers;
      std::ranges::set_intersection(holders, memo_.sharers, std::inserter(sharers, sharers.end()));
      if (sharers.size() < 2) return {};
      GRIDFOLD_ASSIGN(censuses, take_census({.watched_series = memo_.shared}, sharers));
      if (!censuses) return search(sharers, {});
    }
    return look_at_overlaps(*censuses);
  }

  [[nodiscard]] bool was_overtaken() const { return overtaken_; }

 private:
  struct Holder {
    NodeId node;
    wire::SeriesTimes times;
  };

  // A side stage pins later snapshots than the job did, and so speaks for it only while they include the job's.
  Result<> vet(const JobReport& later, const std::set<NodeId>& nodes) {
    const auto is_included = [&](NodeId node) { return includes(later.versions, node, job_.versions.at(node)); };
    overtaken_ = overtaken_ || !std::ranges::all_of(nodes, is_included);
    return overtaken_ ? fail(Errc::cancelled, "a node's table has lost rows") : Result<>();
  }

  Result<std::optional<Censuses>> take_census(wire::BriefT brief, const std::set<NodeId>& nodes) {
    brief.census_of = table_.name;
    GRIDFOLD_ASSIGN(const JobReport report, stages_.take_census(std::move(brief), nodes));
    GRIDFOLD_TRY(vet(report, nodes));
    return censuses_of(report, nodes);
  }

  // False where the series are too many to list.
  Result<bool> refresh_listings(const Censuses& censuses) {
    std::set<NodeId> changed;
    std::uint64_t count = 0;
    for (const auto& [node, census] : censuses) {
      const auto known = memo_.listings.find(node);
      if (known == memo_.listings.end() || known->second.digest != census.digest) changed.insert(node);
      count += census.count;
    }
    if (changed.empty() || count > kMaxFleetSeries) return changed.empty();
    GRIDFOLD_ASSIGN(std::optional<Censuses> listed, take_census({.lists_series = true}, changed));
    if (!listed) return false;
    std::erase_if(memo_.listings, [&](const auto& entry) {
      return !censuses.contains(entry.first) && std::ranges::count(job_.missing, entry.first, &MissingNode::id) == 0;
    });
    for (auto& [node, census] : *listed) {
      memo_.listings[node] = {census.digest, std::make_shared<std::vector<std::uint64_t>>(std::move(census.series))};
    }
    find_shared();
    return true;
  }

  void find_shared() {
    std::vector<std::uint64_t> all;
    for (const auto& [node, listing] : memo_.listings)
      all.insert(all.end(), listing.series->begin(), listing.series->end());
    std::ranges::sort(all);
    memo_.shared.clear();
    for (auto twice = all.begin(); (twice = std::adjacent_find(twice, all.end())) != all.end();) {
      memo_.shared.push_back(*twice);
      twice = std::upper_bound(twice, all.end(), memo_.shared.back());
    }
    const auto is_shared = [this](std::uint64_t series) { return std::ranges::binary_search(memo_.shared, series); };
    memo_.sharers.clear();
    for (const auto& [node, listing] : memo_.listings) {
      if (std::ranges::any_of(*listing.series, is_shared)) memo_.sharers.insert(node);
    }
  }

  // From the first time that two of them span to the last.
  static std::optional<TimeWindow> overlap_of(std::vector<Holder> holders) {
    std::ranges::sort(holders, {}, [](const Holder& holder) { return holder.times.first(); });
    std::optional<TimeWindow> window;
    std::int64_t reach = holders.front().times.last();
    for (const Holder& holder : std::span(holders).subspan(1)) {
      const TimeWindow both{holder.times.first(), std::min(holder.times.last(), reach)};
      if (both.first <= both.last) window = window.value_or(both).joined(both);
      reach = std::max(reach, holder.times.last());
    }
    return window;
  }

  Result<> look_at_overlaps(const Censuses& censuses) {
    std::map<std::uint64_t, std::vector<Holder>> by_series;
    for (const auto& [node, census] : censuses) {
      for (const wire::SeriesTimes& times : census.watched) by_series[times.series()].push_back({node, times});
    }
    std::set<OverlapMark> marks;
    std::set<NodeId> suspects;
    std::optional<TimeWindow> window;
    for (const auto& [series, holders] : by_series) {
      const std::optional<TimeWindow> overlap = overlap_of(holders);
      if (!overlap) continue;
      OverlapMark mark{series};
      for (const Holder& holder : holders) {
        mark.insert(mark.end(), {raw(holder.node), job_.versions.at(holder.node).lineage, holder.times.filled_in(),
                                 static_cast<std::uint64_t>(std::min(holder.times.last(), overlap->last))});
      }
      mark.push_back(static_cast<std::uint64_t>(overlap->first));
      if (memo_.cleared.contains(*marks.insert(std::move(mark)).first)) continue;
      window = window.value_or(*overlap).joined(*overlap);
      for (const Holder& holder : holders) suspects.insert(holder.node);
    }
    if (window) GRIDFOLD_TRY(search(suspects, *window));
    memo_.cleared = std::move(marks);
    return {};
  }

  Result<> search(const std::set<NodeId>& nodes, TimeWindow window) {
    std::optional<Error> cut_short;
    const PlanRunner run = [&](Bytes plan, const BatchSink& rows) -> Result<> {
      const Result<JobReport> step = stages_.search(std::move(plan), nodes, rows);
      if (step) return vet(*step, nodes);
      if (stages_.may_slice) return Failure(step.error());
      cut_short = cut_short.value_or(step.error());
      return fail(Errc::cancelled, "the search was cut short");
    };
    const Result<> clean = refuse_duplicates(table_, run, window);
    return cut_short ? Failure(*cut_short) : clean;
  }

  const TableSchema& table_;
  const JobReport& job_;
  const SideStages& stages_;
  DuplicateCheck::Memo& memo_;
  bool overtaken_ = false;
};

}  // namespace

std::shared_ptr<const DuplicateCheck::Memo> DuplicateCheck::memo_of(const std::string& table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = memos_.find(table);
  return found != memos_.end() ? found->second : std::make_shared<Memo>();
}

void DuplicateCheck::prepare(const TableSchema& table, wire::BriefT& brief) const {
  if (!can_have_duplicates(table)) return;
  brief.census_of = table.name;
  const std::shared_ptr<const Memo> memo = memo_of(table.name);
  if (memo->shared.size() <= kMaxRidingSeries) brief.watched_series = memo->shared;
}

Result<bool> DuplicateCheck::check(const TableSchema& table, const wire::BriefT& brief, const JobReport& job,
                                   const SideStages& stages) {
  const std::shared_ptr<const Memo> known = memo_of(table.name);
  std::set<NodeId> holders;
  bool is_known_clean = true;
  for (const auto& [node, version] : job.versions) {
    if (version.is_held()) holders.insert(node);
    is_known_clean = is_known_clean && includes(known->clean, node, version);
  }
  if (holders.size() < 2 || !can_have_duplicates(table) || is_known_clean) return true;

  const auto memo = std::make_shared<Memo>(*known);
  Inquiry inquiry(table, job, stages, *memo);
  const Result<> clean = inquiry.run(holders, brief.watched_series);
  if (clean) memo->clean = job.versions;
  const std::scoped_lock lock(mutex_);
  memos_[table.name] = memo;
  if (inquiry.was_overtaken()) return false;
  return clean.map([] { return true; });
}

}  // namespace gridfold
