// What an owner is asked to do, and what it gives back.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "agent/owner/job_report.hpp"
#include "coordinator/merging/merge_shape.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

struct StageOrder {
  StageId id{};  // Its runs take this id and those that follow.
  wire::BriefT brief;
  std::string policy;
  MergeShape merge = MergeShape::automatic;
  bool partial = false;
  bool local = false;
  bool exported = false;             // The answer is for another node, so the owner's own rows count as leaving it.
  Duration wait{};                   // For so long, a node that does not answer is asked again.
  std::set<NodeId> only;             // The members to ask; empty for all.
  bool helped = false;               // The others may borrow their tasks.
  std::vector<MissingNode> missing;  // Given up by an earlier stage of a partial job, and not asked.

  // Output that may yet prove useless is held back, up to this much in a run. More is merged as it comes, and its loss
  // starts the whole stage over.
  std::uint64_t hold_bytes = 4 * kMegabyte;
};

// Forget all that was merged so far.
struct StartOver {};

using Piece = std::variant<Bytes, std::shared_ptr<Unencoded>, StartOver>;
using StageEnding = std::variant<JobReport, Error>;

struct OwnerOutput {
  std::vector<JobEnvelope> messages;
  std::vector<std::pair<StageId, Piece>> pieces;  // To be merged, before any ending of their stage is acted on.
  std::vector<std::pair<StageId, StageEnding>> endings;
};

}  // namespace gridfold
