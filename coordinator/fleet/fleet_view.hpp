// What scheduling may know of the fleet: who is up, how fast each node is, and what each link carries.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/ids.hpp"
#include "schema/machine_load.hpp"
#include "schema/source_state.hpp"
#include "schema/units.hpp"

namespace gridfold {

inline constexpr std::uint32_t kMaxSlots = 1024;  // More than any machine's threads; a node that claims more gets this.

struct Holding {
  std::string table;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint32_t copies = 1;  // Wanted, the node's own included.
  std::string copying;       // What is outstanding of them, in words; empty once all are current.
  std::int64_t written_at = 0;
  bool operator==(const Holding&) const = default;
};

// A metered link's month.
struct Allowance {
  std::uint64_t cap_bytes = 0;
  std::uint64_t spent_bytes = 0;
  std::uint64_t optional_bytes = 0;  // What copies and moved tasks may still take.
  bool exhausted = false;            // The rest is needed for heartbeats, so the node takes no part in jobs.
  bool operator==(const Allowance&) const = default;
};

// For people: what is spent, what has stopped for that reason, and the cure.
[[nodiscard]] std::string describe(const Allowance& allowance);

struct DiskState {
  std::uint64_t free_bytes = 0;     // To two digits.
  std::uint64_t used_bytes = 0;     // By the node's own tables, as the quota counts.
  std::uint64_t quota_bytes = 0;    // 0 for none.
  std::vector<std::string> faults;  // Damage, and what holds up retention: one sentence each, with its cure.
  bool operator==(const DiskState&) const = default;
};

// One snapshot of another node's table.
struct KeptCopy {
  std::string origin;  // Only in a status, whose asker fills it in from `seat`.
  std::string table;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::int64_t as_of = 0;  // Seconds since 1970, by the origin's clock.
  NodeId seat{};
  Bytes seal;  // agent/copies/notary.hpp describes these two.
  bool operator==(const KeptCopy&) const = default;
};

// What a node says of itself in its heartbeats. Speeds are the whole node's, with every slot busy and its cap applied.
struct Vitals {
  std::string site;
  std::uint32_t slots = 1;                                    // Tasks that it runs at once.
  BytesPerSecond calibrated;                                  // On a fixed piece of work, the same on every node.
  std::map<std::string, BytesPerSecond, std::less<>> speeds;  // By job kind, from its latest tasks.
  std::vector<Holding> holdings;
  std::optional<Allowance> allowance;  // Where its link is metered.
  DiskState disk;
  std::int64_t clock_origin = 0;  // The second since 1970 at which its monotonic clock read zero, by its wall clock.
  std::vector<SourceState> sources;
  std::vector<KeptCopy> kept;
  MachineLoad load;                             // Roughly: small changes are not told.
  std::vector<std::string> unused_settings;     // The tables that its settings name, and that it lacks.
  std::vector<std::string> missed_deletions;    // Its tables that may still have rows which an operator has deleted.
  double cores = 0;                             // That its tasks may use.
  std::map<std::string, std::string> standing;  // How each standing job that it hosts is doing.
  BytesPerSecond transfer_speed;  // What its processor alone lets it send or receive; 0 where that is unknown.
  bool operator==(const Vitals&) const = default;
};

// What all of a node's transfers share, each way. Both are above zero.
struct AccessRates {
  BytesPerSecond up;
  BytesPerSecond down;
};

class FleetView {
 public:
  virtual ~FleetView() = default;

  // False once a member has been silent for longer than its link explains, or has exhausted its allowance. A new
  // coordinator presumes everyone up.
  [[nodiscard]] virtual bool is_up(NodeId node) const = 0;

  // When a member was last heard, or if that is later, when this coordinator began to listen for it.
  [[nodiscard]] virtual std::optional<Instant> last_heard(NodeId /*node*/) const { return std::nullopt; }

  // Null until the node's first heartbeat reaches this coordinator.
  [[nodiscard]] virtual const Vitals* vitals(NodeId node) const = 0;

  // Measured where it has been, else estimated from the two nodes' other links, else a cautious guess. The rate is
  // always above zero. Quick: policies call it for every pair.
  [[nodiscard]] virtual LinkEstimate link(NodeId from, NodeId to) const = 0;

  // The best rates measured from and to the node, else a cautious guess.
  [[nodiscard]] virtual AccessRates access(NodeId node) const = 0;
};

}  // namespace gridfold
