// What a worker asks of the node around it, and the answers it expects. Effects are carried out in order.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "agent/worker/task_ledger.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

// Names one run of a task on this node.
enum class RunId : std::uint64_t {};

namespace effect {

// Load the plan and pin a snapshot. Answer: Pinned, or Broke.
struct Pin {
  wire::BriefT brief;
};

// Run a task of this node's snapshot into the stage's combined output. Answer: Ran.
struct RunOwn {
  RunId run;
  std::uint32_t task;
};

// Run another node's task, and hold its output apart until Settle. Answer: Ran.
struct RunBorrowed {
  RunId run;
  std::vector<wire::InputSplitT> splits;
};

// Add a borrowed task's output to the combined output, or throw it away.
struct Settle {
  RunId run;
  bool keep;
};

// Fill in the input's splits and send it. Answer: Shipped, once it has arrived or been given up.
struct Ship {
  NodeId taker;
  wire::InputT input;
};

// Send the combined output to the owner as Partial messages, numbered from `sequence`, the last with `coverage`.
// No task of the stage is running. Answer: Flushed, once they have arrived or been given up, or Broke.
struct Flush {
  std::uint64_t snapshot;
  std::uint32_t sequence;
  wire::CoverageT coverage;
};

// Let go of everything of the stage. Only Ran is still answered, since it frees a slot.
struct Release {};

}  // namespace effect

struct WorkerEffect {
  StageId stage;
  std::variant<effect::Pin, effect::RunOwn, effect::RunBorrowed, effect::Settle, effect::Ship, effect::Flush,
               effect::Release>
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
};

struct Ran {
  RunId run;
  Duration took{};
  std::optional<Error> error;
  bool spoiled = false;  // The error may have left part of the task in the combined output.
  bool crowded = false;  // The combined output should leave before it grows further.
};

struct Shipped {
  NodeId taker;
  wire::Attempt attempt;
  bool readable = true;
};

struct Flushed {
  std::uint32_t messages;
};

// The stage cannot go on here.
struct Broke {
  Error error;
};

}  // namespace event

using WorkerEvent = std::variant<event::Pinned, event::Ran, event::Shipped, event::Flushed, event::Broke>;

}  // namespace gridfold
