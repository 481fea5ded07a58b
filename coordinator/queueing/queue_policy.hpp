// Which job gets a node's free slot: the interface, and the policies, one a file. None reads a clock.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coordinator/queueing/overload.hpp"
#include "coordinator/queueing/queue_settings.hpp"
#include "coordinator/queueing/usage.hpp"
#include "registry/queueing.hpp"

namespace gridfold {

// Shares are of about this much past: long beside a task, and short beside a user's patience.
inline constexpr Duration kShareSpan = std::chrono::seconds(2);

struct JobTicket {
  std::uint64_t job = 0;  // The same in all its stages.
  std::string kind;
  std::string queue;
  std::uint32_t priority = kDefaultPriority;
};

// A job on this node.
struct QueuedJob {
  JobTicket ticket;
  std::uint64_t arrival = 0;  // Its place in the order in which jobs came.
  Usage slots{kShareSpan};
  Duration served{};  // The run times of its tasks, added up.
  std::optional<Duration> last_task;
  Instant waiting_since{};
  std::uint32_t open_stages = 0;
  bool was_held_back = false;  // A slot has stayed free while it waited.
};

// A task that could start now.
struct Candidate {
  const QueuedJob* job = nullptr;
  std::uint64_t bytes_left = 0;  // Of its stage's input here.
  std::uint64_t rows = 0;        // Of the task.
  std::uint32_t tasks_left = 1;
  bool is_repeat = false;   // A backup, or a retry.
  bool is_lending = false;  // This node is sending some of the stage's tasks to others.
};

// What has followed the starts of tasks that had one value of an attribute.
struct Lesson {
  std::string attribute;
  std::string value;
  double good = 0;
  double overloaded = 0;
  double chance = 0;  // Of overload, with the prior.
};

class QueuePolicy {
 public:
  virtual ~QueuePolicy() = default;

  // One of `candidates`, which is not empty; or null, to leave the slot free for now.
  [[nodiscard]] virtual const Candidate* choose(std::span<const Candidate> candidates, Instant now) const = 0;

  // For every task, whether it was chosen or has waited too long.
  virtual void on_start(const Candidate& /*task*/, Instant /*now*/) {}
  virtual void on_end(const QueuedJob& /*job*/, Instant /*now*/) {}

  virtual void on_load(const OverloadWatch& /*machine*/, Instant /*now*/) {}
  [[nodiscard]] virtual std::vector<Lesson> lessons() const { return {}; }
};

// The order of `fifo`: whether `one` goes before `other`.
[[nodiscard]] bool is_ahead_in_line(const Candidate& one, const Candidate& other);

// Recent use of slots, in which a task that has only just begun counts too.
[[nodiscard]] inline double share_of(const Usage& slots, Instant now) {
  return slots.mean(now + std::chrono::milliseconds(10));
}

[[nodiscard]] std::unique_ptr<QueuePolicy> make_queue_policy(const QueueSettings& settings);

struct QueueKind {
  std::string_view name;
  std::unique_ptr<QueuePolicy> (*make)(const QueueSettings& settings);
};

}  // namespace gridfold
