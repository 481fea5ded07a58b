// A made-up fleet: its nodes, their access links, the pairs whose link differs from what those imply, and its jobs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/queueing/queue_settings.hpp"
#include "schema/units.hpp"

namespace gridfold::lab {

// A link's capacity in each second, over its mean. It repeats.
using Trace = std::vector<double>;

// What the simulator must be told of a node, and a real agent has of its own.
struct NodeWork {
  double speed_mb_s = 1;  // Of one slot.
  std::uint32_t tasks = 0;
  double task_mb = 1;
  double partial_mb = 0.001;

  // From one of these moments on, the node is `slow_by` times slower.
  double slow_by = 1;
  std::optional<double> slow_at_s;
  std::optional<double> slow_at_share;  // Of the bound that the job would have had.

  bool operator==(const NodeWork&) const = default;
};

// Fields are named after the file's keys. An absent rate is unlimited.
struct ScenarioNode {
  std::string name;
  std::optional<double> up_mb_s;  // With a trace, the mean.
  std::optional<double> down_mb_s;
  double rtt_ms = 0;  // To the network's core.

  // As in Config.
  std::optional<double> cpu_share;
  std::uint32_t threads = 1;
  std::string site;
  bool dial_out_only = false;

  std::vector<std::string> command;  // What the lab runs as `gridfold` for this node; empty for its own program.

  NodeWork work;
  std::shared_ptr<const Trace> up_trace;
  std::shared_ptr<const Trace> down_trace;

  bool operator==(const ScenarioNode&) const = default;
};

struct ScenarioLink {
  std::size_t first = 0;  // Places in Scenario::nodes.
  std::size_t second = 0;
  std::optional<double> rtt_ms;  // In place of the sum of the two nodes'.
  std::optional<double> mb_s;    // Each way, within the nodes' own limits.

  bool operator==(const ScenarioLink&) const = default;
};

// The model of R. Zou's thesis: a task's input takes a random time between each two nodes, whatever else is moving.
struct TransferTimes {
  double mean_s = 1;  // Of a normal variable, whose absolute value is taken.
  double variance = 2;
  double scale = 1;
  std::optional<double> redraw_s;

  bool operator==(const TransferTimes&) const = default;
};

// Jobs of one sort, which come at random.
struct JobStream {
  std::uint32_t count = 1;
  double every_s = 0;  // The mean gap before each.
  double share = 1;    // Of each node's tasks.
  std::string kind = "simulated";
  std::string queue{kDefaultQueue};
  std::uint32_t priority = kDefaultPriority;

  [[nodiscard]] std::uint32_t tasks_of(std::uint32_t held) const;
  bool operator==(const JobStream&) const = default;
};

// What other software wants of each node's cores: a share between two, drawn anew after spells of random length.
struct Background {
  double low = 0;
  double high = 0;
  double spell_s = 20;  // The mean.

  bool operator==(const Background&) const = default;
};

struct Workload {
  std::vector<JobStream> jobs;
  Background background;
  QueueSettings queues;

  bool operator==(const Workload&) const = default;
};

inline constexpr BytesPerSecond kUnlimited{1e11};

// The ranges of a file's values.
inline constexpr double kMinMbS = 0.001;  // 8 kbit/s, at which a handshake still ends in time.
inline constexpr double kMaxMbS = 100'000;
inline constexpr double kMinTaskMb = 0.000'001;
inline constexpr double kMaxTaskMb = 10'000;
inline constexpr double kMaxRttMs = 2'000;             // Beyond any satellite link.
inline constexpr std::uint32_t kMaxTasks = 1'000'000;  // In the whole fleet.
inline constexpr double kMaxSeconds = 1'000'000;       // The longest job that is simulated.

[[nodiscard]] BytesPerSecond rate_of(std::optional<double> mb_s);
[[nodiscard]] std::string default_name(std::size_t place);  // n1, n2, ...

struct Scenario {
  std::vector<ScenarioNode> nodes;
  std::vector<ScenarioLink> links;  // In the order that `add` keeps.
  std::vector<float> core_rtt_ms;   // Empty, or a square matrix of what the core adds to each pair's round trip.

  // For the simulator.
  std::size_t coordinator = 0;
  std::size_t owner = 0;
  double task_spread = 0;     // Tasks come in pairs, one larger and one smaller by up to this share.
  double estimate_error = 0;  // What the coordinator is told of speeds and rates is wrong by up to this share.
  std::optional<TransferTimes> transfer;
  std::optional<Workload> workload;  // Without one, a single job has the machines to itself.

  [[nodiscard]] static Scenario unshaped(std::size_t node_count);
  void add(const ScenarioLink& link);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] const ScenarioLink* link_between(std::size_t one, std::size_t other) const;  // Or null.

  // What a transfer meets with the network to itself.
  [[nodiscard]] LinkEstimate path(std::size_t from, std::size_t to) const;

  bool operator==(const Scenario&) const = default;
};

}  // namespace gridfold::lab
