// What a node lets a member do as the owner of a detached job: run the plans that an operator has signed, and no other.
//
// A retry looks like a replay, so both are bounded: by a count, by the mandate's expiry, and by a cancellation.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "coordinator/trust/trust.hpp"
#include "schema/jobs_generated.h"

namespace gridfold {

// Of one plan on one node's rows. An owner gives a node up after four setbacks, and may compute a job twice.
inline constexpr std::uint32_t kMaxMandatedRuns = 8;

class Mandates {
 public:
  struct Means {
    std::function<WallTime()> now;

    // Whether the brief's plan reads only the names and times of its table's series, as the search for duplicates does.
    std::function<bool(const wire::BriefT&)> reads_only_keys;
  };

  struct Admitted {
    NodeId issuer{};
    bool reads_values = false;
    WallTime expires{};
  };

  Mandates(const Trust& trust, Means means) : trust_(trust), means_(std::move(means)) {}

  // For a brief that its owner has signed. It also clears every field that a mandate does not cover.
  [[nodiscard]] Result<Admitted> admit(wire::BriefT& brief) const;

  // Before an admitted brief runs on this node's rows.
  [[nodiscard]] Result<> count_run(const wire::BriefT& brief, const Admitted& admitted);

  // Gives the job that an operator has cancelled, whose mandate is void from now on.
  [[nodiscard]] Result<std::uint32_t> take_cancellation(ByteView signed_order);

 private:
  const Trust& trust_;
  Means means_;
  std::map<std::tuple<WallTime, std::uint32_t, std::uint32_t, Bytes>, std::uint32_t> runs_;  // Until the expiry.
  std::deque<std::uint32_t> cancelled_;
};

}  // namespace gridfold
