// What the host of a standing job does next: a new period, one that was missed, a redo, or a search for late rows.
//
// It keeps nothing that the job's ledger does not have, so any node can take a job over at any time, and two hosts at
// once only repeat work. Late rows show as a difference between the digest of a period's input and the one in the
// ledger.
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "agent/standing/cadence.hpp"
#include "agent/standing/claims.hpp"
#include "schema/units.hpp"

namespace gridfold::standing {

inline constexpr std::int64_t kMaxWatchedPeriods = 1024;  // A week of quarter hours, and some. Nodes remember each.
inline constexpr std::size_t kMaxEdges = 32;              // Of one question. The oldest spans are left out.
inline constexpr std::size_t kMaxOldIncomplete = 4096;    // In memory. Older ones are read when half are redone.

// Of some readings. It adds up over periods and nodes, however the readings are stored.
struct Digest {
  std::uint64_t readings = 0;
  std::uint64_t hash = 0;

  Digest& operator+=(const Digest& other) {
    readings += other.readings;
    hash += other.hash;
    return *this;
  }
  bool operator==(const Digest&) const = default;
};

using NodeNames = std::set<std::string>;

// What a result was made of.
struct Basis {
  Digest input;
  NodeNames missing;
};

// The job and the fleet, as of now.
struct Outlook {
  PeriodNumber first = 0;  // [first, due) need a result, and [watched, due) are searched for late rows.
  PeriodNumber watched = 0;
  PeriodNumber due = 0;
  NodeNames down;
  std::uint64_t input_mark = 0;   // Changes when a node's input has.
  std::uint64_t ledger_mark = 0;  // Changes when the ledger may have, other than by this node's writing.
};

struct Ledger {
  Claims claims;
  std::map<PeriodNumber, Basis> bases;  // Of the results that count: those watched, incomplete or `uncompared`.
  NodeNames unread;                     // Missing nodes that may have results which it does not show.
  std::set<PeriodNumber> lost;          // Those of `bases` that have fewer rows than it says.

  // [first, end): periods that left the watch during the latest absence of a node, which may have hidden late rows.
  [[nodiscard]] std::pair<PeriodNumber, PeriodNumber> uncompared(const Outlook& outlook) const;
};

struct Step {
  std::optional<PeriodNumber> period;  // To run. It is then the last of the spans.
  std::vector<PeriodNumber> edges;     // Each span between two needs its digest, taken before the period is read.
};

struct Findings {
  std::vector<Digest> digests;
  NodeNames missing;
  std::uint64_t stood_in = 0;  // The period's readings that came from copies, and so are in no digest.
};

class Backlog {
 public:
  // `outlook` was taken before `ledger` was read. While no period falls due, searches are at least `search_gap` apart.
  Backlog(std::string self, Ledger ledger, const Outlook& outlook, Duration search_gap);

  [[nodiscard]] bool is_outdated(const Outlook& outlook) const;  // Then the ledger must be read again.

  // Each step ends in `finish` or `fail` before the next is asked for.
  [[nodiscard]] std::optional<Step> next(const Outlook& outlook, Instant now);

  // The serial under which the step's result is to be kept. Nullopt where the period has a better one already: a result
  // never gives way to one of fewer readings, so retention and absent nodes erase none.
  [[nodiscard]] std::optional<std::int64_t> judge(const Step& step, const Findings& found, std::int64_t clock) const;
  [[nodiscard]] static Basis basis_of(const Step& step, const Findings& found);

  void finish(const Step& step, const Findings& found, std::optional<std::int64_t> kept_as);
  void fail(const Step& step);  // Its period is tried again after the others, ever less often.

  struct Tally {
    std::int64_t to_run = 0;
    std::int64_t incomplete = 0;
    std::int64_t outlasting = 0;  // Results of more readings than the fleet still has.
  };
  [[nodiscard]] Tally tally(const Outlook& outlook) const;

 private:
  struct Entry {
    Basis kept;
    Basis tried;                // By the latest run, whether that was kept or not.
    PeriodNumber tried_at = 0;  // The outlook's `due` then.
    bool stale = false;
    bool compared = false;  // With the digests of all nodes, by the latest step that asked about it.
  };
  struct Searched {
    Instant when;
    std::uint64_t input_mark = 0;
    NodeNames down;
    PeriodNumber due = 0;
  };

  void forget_old(const Outlook& outlook);
  [[nodiscard]] bool is_search_due(const Outlook& outlook, Instant now) const;
  [[nodiscard]] bool needs_redo(PeriodNumber period, const Entry& entry, const Outlook& outlook) const;
  [[nodiscard]] std::optional<PeriodNumber> next_to_run(const Outlook& outlook) const;
  [[nodiscard]] std::optional<PeriodNumber> next_to_retry(const Outlook& outlook, Instant now);
  void search_uncompared(const Outlook& outlook);
  [[nodiscard]] Step search(const Outlook& outlook, Instant now, std::optional<PeriodNumber> period);
  void compare(PeriodNumber first, PeriodNumber end, const Digest& found);

  std::string self_;
  Claims claims_;
  NodeNames unread_;
  std::uint64_t ledger_mark_;
  Duration search_gap_;
  std::map<PeriodNumber, Entry> entries_;
  std::optional<Searched> searched_;
  NodeNames absent_;         // From the latest step.
  std::deque<Step> closer_;  // Looks at spans that differ.
  PeriodNumber due_ = 0;     // At the latest step.
  std::size_t redone_ = 0;   // Of the periods that lacked a node.

  std::set<PeriodNumber> failed_;  // They take turns, and share one gap.
  PeriodNumber last_retried_ = 0;
  Instant retry_at_{};
  Duration retry_gap_{};
};

}  // namespace gridfold::standing
