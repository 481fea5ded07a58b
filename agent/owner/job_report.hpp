// What a finished job says of how it ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "schema/table_version.hpp"
#include "schema/units.hpp"

namespace gridfold {

struct NodeShare {
  std::string name;
  std::uint64_t tasks_held = 0;
  std::uint64_t tasks_run = 0;       // Its own and others'.
  std::uint64_t tasks_borrowed = 0;  // Those of `tasks_run` whose input came from another node.
  std::uint64_t input_bytes = 0;     // Of `tasks_run`.
  double busy_seconds = 0;           // Their run times, added up.
  NodeId id{};
};

// A member that a partial answer lacks.
struct MissingNode {
  NodeId id{};
  std::string name;
  Instant heard{};     // By the owner's clock. It has been silent since then at the latest.
  std::string since;   // The same for users, in ISO 8601.
  std::string keeper;  // Whose copy stands in for it, if any,
  std::string as_of;   // and when that was made.
  std::string how;     // Follows "n2 is". Not in a report's JSON.
};

struct JobReport {
  std::string policy;
  std::string merge = "direct";  // Or the shape by which some partials went through reducers.
  Duration makespan{};
  std::uint64_t rows_scanned = 0;
  std::uint64_t result_rows = 0;
  std::uint64_t tasks = 0;
  std::uint64_t cached_tasks = 0;  // Those of `tasks` that a cache of partials answered.
  std::uint64_t cached_rows = 0;   // Their rows, which are not in `rows_scanned`.
  std::uint64_t rounds = 1;
  std::uint64_t retries = 0;
  std::uint64_t backups = 0;
  double locality = 1;                       // The share of tasks that ran where their input was.
  std::uint64_t moved_bytes = 0;             // Input moved between nodes, that of losing attempts included.
  std::uint64_t network_bytes = 0;           // All that the job sent between nodes.
  std::vector<NodeShare> nodes;              // Those that answered.
  std::vector<MissingNode> missing;          // Empty unless the request allowed a partial answer.
  std::map<NodeId, Bytes> censuses;          // Where the brief asked for them. Not shown to users.
  std::map<NodeId, std::uint64_t> contents;  // Of the nodes that have input in a round. Not shown to users.
  TableVersions versions;                    // What each of `nodes` held. Not shown to users.

  std::map<std::string, std::int64_t> counters;          // Of a user's programs, by "GROUP,NAME".
  std::map<NodeId, std::vector<std::uint64_t>> digests;  // Where the brief has a watch. Not shown to users.
};

}  // namespace gridfold
