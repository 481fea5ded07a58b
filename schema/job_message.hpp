// The messages of a stage as values, which the state machines exchange. jobs.fbs says what each means.
#pragma once

#include <memory>
#include <variant>

#include "schema/ids.hpp"
#include "schema/jobs_generated.h"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

using JobBody = std::variant<wire::OfferT, wire::RosterT, wire::StartT, wire::ReportT, wire::RouteT, wire::LendT,
                             wire::InputT, wire::ClaimT, wire::VerdictT, wire::SpentT, wire::PartialT, wire::AliveT,
                             wire::ForgottenT, wire::ForfeitT, wire::FailedT, wire::CloseT, wire::VouchT>;

inline constexpr std::uint64_t kNoTrafficCap = UINT64_MAX;  // As a brief's `max_network`.

// Roughly what a message without input or a piece takes on the wire, and how many of them a loan needs.
inline constexpr std::uint64_t kControlMessageBytes = 200;
inline constexpr std::uint64_t kWarrantBytes = 200;  // What its owner's signature adds to a brief.
inline constexpr std::uint64_t kLoanOverheadBytes = 4 * kControlMessageBytes;

// An owner's own output, which never leaves its process. Only the node around the state machines knows what is in it.
struct Unencoded {
  std::uint64_t bytes = 0;
};

struct JobMessage {
  StageId stage{};
  JobBody body;
  std::shared_ptr<Unencoded> unencoded;  // With a Partial from a node to itself.

  template <class... Bodies>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Bodies>(body) || ...);
  }
};

// `to` may be the sender's own node.
struct JobEnvelope {
  NodeId to{};
  JobMessage message;
};

[[nodiscard]] Bytes encode_job_message(const JobMessage& message);

// Errc::unsupported for a message that only a newer version knows.
[[nodiscard]] Result<JobMessage> decode_job_message(ByteView bytes);

[[nodiscard]] wire::StartT start_message(const wire::BriefT& brief, Term term, std::uint64_t direct_bytes);

[[nodiscard]] wire::FailedT to_wire(const Error& error);
[[nodiscard]] Error from_wire(const wire::FailedT& failed);

}  // namespace gridfold
