// What a worker asks of the node around it, and the answers it expects. Effects are carried out in order.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "agent/worker/task_ledger.hpp"
#include "schema/job_message.hpp"
#include "schema/partial_keys.hpp"
#include "schema/table_version.hpp"

namespace gridfold {

// Names one run of a task on this node.
enum class RunId : std::uint64_t {};

// Names an output that a node builds in a stage: the combined output of its tasks, or what it merges in one wave.
enum class Wave : std::uint64_t {};
inline constexpr Wave kOwnOutput{0};

// Names a borrowed task's input in all rounds of a job.
struct MovedTask {
  NodeId holder{};
  std::uint64_t contents = 0;  // The holder's; 0 where the stage is no round.
  std::uint32_t task = 0;

  auto operator<=>(const MovedTask&) const = default;  // NOLINT(modernize-use-nullptr): clang 14 misreads it.
};

namespace effect {

// Load the plan and pin a snapshot, which the rounds of a job share until Forget. Answer: Pinned, or Broke.
struct Pin {
  wire::BriefT brief;
};

// Run a task of this node's snapshot into the stage's combined output, or apart until Settle. Answer: Ran.
struct RunOwn {
  RunId run;
  std::uint32_t task;
  bool apart = false;
};

// Run another node's task, and hold its output apart until Settle. Answer: Ran.
struct RunBorrowed {
  RunId run;
  std::vector<wire::InputSplitT> splits;
  std::optional<NodeId> copy_of;  // Where `splits` only name those of this node's copy of the holder's table.
  MovedTask moved;                // In a round, `splits` are kept under this name, and `copy_of` means that they were.
};

// Add an output that was held apart to the combined output, or throw it away.
struct Settle {
  RunId run;
  bool keep;
};

// Stop a run whose output is apart, and keep nothing of it. Its Ran still comes, but nothing may wait for that.
struct Cancel {
  RunId run;
};

// Fill in the input's splits and send it. Answer: Shipped, once it has arrived or been given up.
struct Ship {
  NodeId taker;
  wire::InputT input;
};

// Give up an input that is being shipped, if it has not arrived. Its Shipped still comes.
struct Unship {
  NodeId taker;
  wire::Attempt attempt;
};

// Merge other nodes' pieces into a wave's output. Answer: Merged, or Broke.
struct Merge {
  Wave wave;
  std::vector<Bytes> pieces;
};

// Encode an output, to which nothing is being added, and hold its pieces. Answer: Drained, or Broke.
struct Drain {
  Wave wave = kOwnOutput;
  std::uint64_t sample_above = UINT64_MAX;  // The keys of a larger partial are sampled.
};

// Send each target its parts of the held pieces, as `partial_messages` wraps them.
// Answer: Sent, once they have all arrived or been given up, or Broke.
struct Send {
  Wave wave = kOwnOutput;
  wire::PartialT head;
  std::vector<wire::Target> targets;
};

// Let go of everything of the stage. Only Ran is still answered, since it frees a slot.
struct Release {};

// Let go of what the rounds of a job have shared. The job's id stands for the stage's.
struct Forget {
  NodeId owner;
};

}  // namespace effect

struct WorkerEffect {
  StageId stage;
  std::variant<effect::Pin, effect::RunOwn, effect::RunBorrowed, effect::Settle, effect::Cancel, effect::Ship,
               effect::Unship, effect::Merge, effect::Drain, effect::Send, effect::Release, effect::Forget>
      what;
};

struct WorkerOutput {
  std::vector<JobEnvelope> messages;
  std::vector<WorkerEffect> effects;
};

namespace event {

struct Pinned {
  std::uint64_t snapshot;  // Random.
  std::vector<TaskSize> tasks;
  TableVersion version;
  Bytes census;  // For the owner, unread.
  Mobility mobility;
  std::uint64_t contents = 0;          // As in Coverage.
  bool runs_programs = false;          // Its tasks are users' programs, which may hang.
  std::vector<std::uint64_t> digests;  // Likewise for the owner.
};

struct Ran {
  RunId run;
  Duration took{};
  std::optional<Error> error;
  bool spoiled = false;             // The error may have left part of the task in the combined output.
  bool crowded = false;             // The combined output should leave before it grows further.
  std::uint64_t output_growth = 0;  // The memory that the output gained, be it the combined one or one apart.
};

struct Shipped {
  NodeId taker;
  wire::Attempt attempt;
  bool readable = true;
};

struct Merged {
  Wave wave;
};

struct Drained {
  Wave wave;
  std::uint64_t bytes = 0;
  Duration took{};
  KeySample keys;
};

struct Sent {
  Wave wave;
  std::uint32_t messages = 0;
};

// The stage cannot go on here.
struct Broke {
  Error error;
};

}  // namespace event

using WorkerEvent =
    std::variant<event::Pinned, event::Ran, event::Shipped, event::Merged, event::Drained, event::Sent, event::Broke>;

}  // namespace gridfold
