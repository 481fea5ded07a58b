// Makes sure that no reading behind an answer is on two nodes, at the least cost that settles it.
//
// Each partial brings a digest of its node's series, and the times of the few series that are known to be on several
// nodes. While the digests stay the same and those times do not overlap, that is all. A node whose digest has changed
// is asked for its list, and readings are compared only where times overlap, and only once.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "agent/engine/fold.hpp"
#include "agent/owner/job_report.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxRidingSeries = 256;       // More shared series are watched in a stage of their own.
inline constexpr std::size_t kMaxSharedSeries = 50'000;    // With more, or with more in the whole fleet than the next,
inline constexpr std::size_t kMaxFleetSeries = 1'000'000;  // the table is searched whole after each change.

// Runs stages on some of the nodes that answered a job.
struct SideStages {
  std::function<Result<JobReport>(wire::BriefT brief, const std::set<NodeId>& nodes)> take_census;
  std::function<Result<JobReport>(Bytes plan, const std::set<NodeId>& nodes, const BatchSink& rows)> search;
  bool may_slice = true;  // A search that runs into a limit is tried again in smaller slices.
};

// Remembers what it has found of each table. Safe to use from any thread.
class DuplicateCheck {
 public:
  // Has a job's partials bring what `check` needs.
  void prepare(const TableSchema& table, wire::BriefT& brief) const;

  // Errc::conflict where a reading was on two of the nodes that answered `brief`. False where that can no longer be
  // told, as when one has restarted or deleted rows since.
  [[nodiscard]] Result<bool> check(const TableSchema& table, const wire::BriefT& brief, const JobReport& job,
                                   const SideStages& stages);

  struct Memo;

 private:
  [[nodiscard]] std::shared_ptr<const Memo> memo_of(const std::string& table) const;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Memo>> memos_;
};

}  // namespace gridfold
