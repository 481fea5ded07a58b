// The job interface. A kind plans and computes; scheduling, retries and coverage come from the node.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/reference_table.hpp"
#include "agent/columns/table.hpp"
#include "agent/engine/fold.hpp"
#include "agent/kinds/options.hpp"
#include "agent/kinds/rounds.hpp"
#include "registry/kinds.hpp"
#include "schema/result.hpp"

namespace gridfold {

class ProgramHost;
struct Planned;

struct PlanRequest {
  std::span<const std::string> arguments;  // For `sql` the query; for the others, what follows the kind in `run`.
  std::string_view zone;                   // Empty for the table's own.
  std::span<const TableSchema> tables;     // All that the owner knows of.
  std::int64_t now = 0;                    // The owner's clock, so that every node means the same moment.

  // Runs a job of the same kind now, where the plan depends on its rows.
  std::function<Result<>(const Planned& job, const BatchSink& rows)> ask;

  GivenOptions options;  // Only such as the kind has declared.

  // For a kind that runs a user's programs.
  std::map<std::string, std::string> files;  // The contents of those that the job ships, by name.
  ProgramHost* programs = nullptr;
  Checkpoint go_on;

  ReferenceTables references;
};

struct Planned {
  Bytes plan;
  std::string zone;  // In which the result's times are shown.

  // Where the user asked how the job would run, and not for its answer: its steps in words.
  std::optional<std::vector<std::string>> explanation;

  // Where `plan` assumes something of the data: slower ones that assume less, each for when the last fails with
  // Errc::bad_input.
  std::vector<Bytes> fallbacks;
  bool needs_no_fleet = false;  // The owner has all that it reads.

  // Jobs of the same kind, whose rows the fold takes in, in this order, before it finishes.
  std::vector<Planned> inputs;

  // In place of a plan, for a job of several rounds.
  RoundScript rounds;

  // In place of a plan, an answer about the tables. The owner then asks the fleet for its tables and plans once more.
  std::optional<Listing> listing;
};

struct JobKind {
  std::string_view name;

  // Runs on the owner. On Errc::unknown_name the owner asks the fleet for its tables and plans once more.
  Result<Planned> (*plan)(const PlanRequest& request);

  // Runs on every node. `plan` comes from a peer, so nothing in it is trusted.
  Result<std::unique_ptr<const Stage>> (*load)(ByteView plan);

  // For a kind that reads no table: how many tasks each node has of a stage that `load` gave. Each maps one bare split.
  std::uint32_t (*tasks_without_input)(const Stage& stage) = nullptr;

  Prepare prepare = nullptr;  // For a kind of several rounds.

  std::string_view summary;  // One line, for `gridfold run --help`.
  std::span<const KindOption> options;
  std::string_view format = "table";  // In which `gridfold run` prints by default.

  // In place of `load`, for a kind that runs a user's programs. `programs` outlives the stage.
  Result<std::unique_ptr<const Stage>> (*load_with_programs)(ByteView plan, ProgramHost& programs) = nullptr;

  // For a kind whose plans name reference tables: the plan with their rows, as `load` needs it, or empty where it names
  // none. Errc::unknown_name where `held` lacks a version.
  Result<Bytes> (*attach)(ByteView plan, const ReferenceTables& held) = nullptr;
};

[[nodiscard]] inline Result<std::unique_ptr<const Stage>> load_plan(const JobKind& kind, ByteView plan,
                                                                    ProgramHost& programs) {
  return kind.load != nullptr ? kind.load(plan) : kind.load_with_programs(plan, programs);
}

// Errc::usage, listing the kinds, where there is none of that name.
[[nodiscard]] Result<const JobKind*> find_kind(std::string_view name);

// Errc::unknown_name, listing the tables, where there is none of that name.
[[nodiscard]] Result<const TableSchema*> find_table(const PlanRequest& request, std::string_view name);

}  // namespace gridfold
