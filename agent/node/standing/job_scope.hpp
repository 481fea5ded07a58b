// Which readings one job sees: of a table of results only those that count, and for a standing job only its period's.
#pragma once

#include "agent/api/service.hpp"
#include "agent/standing/backlog.hpp"
#include "agent/store/windowed_snapshot.hpp"
#include "schema/job_message.hpp"

namespace gridfold::standing {

using RunJob = std::function<Result<JobReport>(const JobRequest&, ResultSink&)>;
using VisitRow = std::function<void(const Batch&, std::size_t row)>;

[[nodiscard]] inline std::string ledger_of(const std::string& results) { return results + "_periods"; }

struct Period {
  TimeWindow read;       // With the overlap.
  std::int64_t end = 0;  // What now() means, so that it does not matter when the period runs.
};

class JobScope {
 public:
  JobScope() = default;

  // The first stage that reads a table carries `watch`, a packed wire::Watch, so the digests are never newer than what
  // the job reads. With no period, the job is only to take them.
  JobScope(std::optional<Period> period, Bytes watch) : period_(period), watch_(std::move(watch)) {}

  [[nodiscard]] const std::optional<Period>& period() const { return period_; }
  [[nodiscard]] bool only_watches() const { return !period_ && !watch_.empty() && !asking_; }
  [[nodiscard]] const Bytes& watch() const { return watch_; }
  [[nodiscard]] bool is_asking() const { return asking_; }  // The job at hand is one of `ask`.

  // For each stage of the job's own plans. Further queries are made `like` the job.
  [[nodiscard]] Result<> prepare(wire::BriefT& brief, const JobRequest& like, const RunJob& run);
  void note_scan(const Scan& scan);
  void note_stage(const wire::BriefT& brief, const JobReport& report);

  // Asked once, so that all of a job's stages agree. They are in times.
  [[nodiscard]] Result<std::vector<Claim>> claims_in(const std::string& ledger, const JobRequest& like,
                                                     const RunJob& run);

  // Runs a query of a ledger in this scope.
  [[nodiscard]] Result<> ask(std::string query, const JobRequest& like, const RunJob& run, const VisitRow& visit);

  [[nodiscard]] const std::vector<Digest>& digests() const { return digests_; }  // Short where no node gave any.
  [[nodiscard]] const std::set<std::string>& tables() const { return tables_; }  // Those with times that were read.
  [[nodiscard]] std::vector<std::string> ledgers() const;                        // Those whose claims were asked for.
  [[nodiscard]] std::uint64_t stood_in() const;  // Readings of the period that were read from copies.
  [[nodiscard]] std::int64_t earliest_asked() const { return earliest_asked_; }       // The least lower bound on `ts`.
  [[nodiscard]] const std::vector<MissingNode>& missing() const { return missing_; }  // From `ask`.

 private:
  std::optional<Period> period_;
  Bytes watch_;
  bool asking_ = false;
  bool sees_all_ = false;
  std::int64_t earliest_asked_ = INT64_MAX;
  std::map<std::string, std::vector<Claim>> claims_;
  std::vector<Digest> digests_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint64_t> stood_in_;  // By missing node and table.
  std::set<std::string> tables_;
  std::vector<MissingNode> missing_;
};

}  // namespace gridfold::standing
