// What a node does for its users. The node implements it; the HTTP server exposes it, and the HTTP client mirrors it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/api/store_check.hpp"
#include "agent/columns/column.hpp"
#include "agent/ingest/import_request.hpp"
#include "agent/owner/job_report.hpp"
#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/queueing/queue_settings.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

namespace standing {
class JobScope;
}
struct StandingCall;
struct StandingList;

struct JobRequest {
  std::string kind;                             // "sql", "wordcount"
  std::vector<std::string> arguments;           // The query, or what follows the kind in `run`.
  std::string zone;                             // --tz
  std::string policy;                           // --policy; empty for the default
  std::string merge;                            // --merge; empty lets the cost model choose
  bool partial = false;                         // Answer from the nodes that are there.
  bool local = false;                           // Ask this node alone.
  bool no_cache = false;                        // Neither use nor fill the caches of partials.
  Duration timeout = std::chrono::seconds(30);  // The longest silence of a needed node; a busy node is not silent.
  Duration wait{};                              // For so long, a missing node is waited for.
  std::uint32_t threads = 0;                    // At most this many on each node; 0 for each node's own setting.
  std::optional<std::uint64_t> max_network;     // The most bytes that the job may send between nodes.

  std::map<std::string, std::vector<std::string>> options;  // The kind's own, without their dashes.
  std::map<std::string, std::string> files;                 // The contents of those that the job ships, by name.

  std::string queue{kDefaultQueue};
  std::uint32_t priority = kDefaultPriority;
  bool detach = false;  // Another node owns it and keeps its result. The answer is one row, with the job's name.

  // Set by the node, and never through the API.
  std::uint32_t id = 0;
  Bytes mandate;          // An operator's signed plan, where the owner is only a member.
  bool exported = false;  // The answer goes to another machine, so `export = "never"` holds for the owner too.
  standing::JobScope* scope = nullptr;  // Of a standing job's period, or of a query of a ledger.
};

struct Inquiry {
  std::string about = "jobs";  // Or "nodes", "attempts", "learned" or "result".
  std::string job;             // Its name; empty for all.
  bool metered = false;        // Ask the metered nodes too, as a view that repeats should not.
};

struct ResultHeader {
  std::vector<Field> fields;
  std::string zone;
  std::vector<MissingNode> missing;
  std::string table;             // That the rows are made of, if any,
  std::vector<std::string> key;  // and its key.
};

// `begin` comes once, when every node has answered, then `rows` any number of times. An error from either ends the job.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  [[nodiscard]] virtual Result<> begin(const ResultHeader& header) = 0;
  [[nodiscard]] virtual Result<> rows(const Batch& batch) = 0;
};

struct NodeStatus {
  std::string name;
  std::string address;  // Empty where it only dials out.
  bool up = false;
  bool voter = false;
  std::optional<Vitals> vitals;         // The last heard, if any.
  std::string link_fault;               // What is wrong at its address, and the cure; mostly empty.
  std::optional<double> clock_ahead_s;  // Of the coordinator's wall clock, to about a second.

  std::string role;                                        // Empty outside a cluster.
  bool pinned = false;                                     // An operator wants it to vote.
  bool cloned = false;                                     // It runs on two machines.
  std::map<std::string, std::uint64_t> recorded_rows;      // Rough, but known for a node that has long been down.
  std::optional<std::pair<std::string, std::string>> gap;  // When its backup was made and restored, in ISO 8601.
};

struct LinkStatus {
  std::string from;
  std::string to;
  Duration round_trip{};
  std::optional<BytesPerSecond> rate;
};

// Without a coordinator, what this node knows by itself.
struct FleetStatus {
  std::string self;
  std::optional<std::string> coordinator;
  std::uint64_t term = 0;
  std::vector<NodeStatus> nodes;
  std::vector<LinkStatus> links;  // Measured ones only.
  std::string cluster;            // The same on all its nodes; empty outside a cluster.
};

struct InviteRequest {
  Duration valid_for = std::chrono::hours(1);
  std::string role = "member";
  std::string recovery_key;  // Where given, it signs in place of this node, which then need not be an operator.
  std::string name;          // Where given, it is only for a new node of that name,
  bool replaces = false;     // or only for one that replaces it.
};

struct ClusterOrder {
  std::string action;              // "revoke", "retire", "pin", "forget", "recover", "withdraw" or "cancel".
  std::vector<std::string> names;  // Of the nodes or jobs, or of the table to forget.
  std::string recovery_key;
};

// Calls block, and may come from several threads at once. Sinks and sources are used on the calling thread.
class Service {
 public:
  virtual ~Service() = default;

  // `abandoned` is asked a few times a second while the job runs; true cancels it on every node.
  [[nodiscard]] virtual Result<JobReport> run(const JobRequest& request, ResultSink& sink,
                                              const std::function<bool()>& abandoned) = 0;

  // Answers with a table, in which nodes that did not answer are missing. A result is waited for.
  [[nodiscard]] virtual Result<JobReport> inquire(const Inquiry& inquiry, ResultSink& sink,
                                                  const std::function<bool()>& abandoned) = 0;
  [[nodiscard]] virtual Result<ImportSummary> import(const ImportRequest& request, const ByteSource& source) = 0;
  [[nodiscard]] virtual Result<FleetStatus> status() = 0;

  // Removes this node's rows of a table, and gives their number.
  [[nodiscard]] virtual Result<std::uint64_t> drop(const std::string& table) = 0;

  // Reads all of this node's store.
  [[nodiscard]] virtual Result<StoreReport> check_store(const StoreCheck& request) = 0;

  // A token with which one node can join, once, within `valid_for`.
  [[nodiscard]] virtual Result<std::string> invite(const InviteRequest& request) = 0;

  // Gives what has been done, in words.
  [[nodiscard]] virtual Result<std::string> change_cluster(const ClusterOrder& order) = 0;

  // Gives the standing jobs as they are afterwards.
  [[nodiscard]] virtual Result<StandingList> standing_jobs(const StandingCall& call) = 0;
};

}  // namespace gridfold
