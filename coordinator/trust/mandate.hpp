// What a node lets a member do for an absent operator, in a detached or a standing job: run the signed plans, no other.
//
// A retry looks like a replay, so both are bounded: by a count, by the mandate's expiry, and by a cancellation.
// A standing job's mandate does not expire, and only runs over a period that is not yet over are counted.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "coordinator/trust/trust.hpp"
#include "schema/jobs_generated.h"

namespace gridfold {

namespace wire {
struct MandateT;
}

// Of one plan on one node's rows. An owner gives a node up after four setbacks, and may compute a job twice.
inline constexpr std::uint32_t kMaxMandatedRuns = 8;

class Mandates {
 public:
  struct Means {
    std::function<WallTime()> now;

    // Whether the brief's plan is one of the search for duplicates, or a query of a ledger. Neither reads a value.
    std::function<bool(const wire::BriefT&)> reads_no_values;

    // Holds a brief to the terms of its standing job. Gives the end of its period, if it has one.
    std::function<Result<WallTime>(const wire::BriefT&, const Trust&)> check_standing;
  };

  struct Admitted {
    NodeId issuer{};
    std::uint32_t job = 0;
    bool reads_values = false;
    WallTime expires{};  // Until then its runs are counted.
  };

  Mandates(const Trust& trust, Means means) : trust_(trust), means_(std::move(means)) {}

  // For a brief that its owner has signed. It also clears every field that a mandate does not cover.
  [[nodiscard]] Result<Admitted> admit(wire::BriefT& brief) const;

  // Before an admitted brief runs on this node's rows.
  [[nodiscard]] Result<> count_run(const wire::BriefT& brief, const Admitted& admitted);

  // Where an operator has cancelled `job`, its mandate is void from now on.
  [[nodiscard]] Result<> take_cancellation(std::uint32_t job, ByteView signed_order);

 private:
  [[nodiscard]] Result<WallTime> check_detached(const wire::BriefT& brief, const Order& order,
                                                const wire::MandateT& mandate) const;

  const Trust& trust_;
  Means means_;
  std::map<std::tuple<WallTime, std::uint32_t, std::uint32_t, Bytes>, std::uint32_t> runs_;  // Until the expiry.
  std::deque<std::uint32_t> cancelled_;
};

}  // namespace gridfold
