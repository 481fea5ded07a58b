// What a worker remembers of jobs of several rounds between their stages, and for how long.
#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "schema/job_message.hpp"

namespace gridfold {

// A job whose owner has fallen silent is forgotten after its timeout and this long. A later round prepares it again.
inline constexpr Duration kWarmPatience = std::chrono::minutes(2);

inline constexpr std::size_t kMaxIdleJobs = 16;  // Each keeps input; beyond that, the first to expire is forgotten now.

using JobName = std::pair<NodeId, StageId>;  // Its owner and its id.

[[nodiscard]] inline JobName name_of_job(const wire::BriefT& brief) {
  return {NodeId{brief.owner}, StageId{brief.job}};
}

// Where one of a holder's tasks has gone.
struct Whereabouts {
  NodeId keeper{};          // The last taker that ran it, and so has its input.
  bool runs_there = false;  // It did so in the latest round.
};

struct WarmJob {
  std::vector<Whereabouts> tasks;
  bool has_loans = false;  // The node has lent or borrowed, so the coordinator should hear from it at once.
};

class WarmJobs {
 public:
  // Null unless the stage is a round. The job does not expire while the pointer is held.
  [[nodiscard]] std::shared_ptr<WarmJob> open(const wire::BriefT& brief, Instant now);

  // False where there is no such job.
  bool end(const JobName& name);

  // To be called also just before a pointer from `open` is let go.
  [[nodiscard]] std::vector<JobName> take_ended(Instant now);
  [[nodiscard]] Instant next_ending() const;

 private:
  struct Entry {
    std::shared_ptr<WarmJob> job = std::make_shared<WarmJob>();
    Duration patience{};
    Instant expires{};
    bool ended = false;
  };

  std::map<JobName, Entry> jobs_;
};

}  // namespace gridfold
