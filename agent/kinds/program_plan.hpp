// What the kinds that run a user's programs share in planning: their common options, and the query for their input.
#pragma once

#include "agent/kinds/kind.hpp"
#include "agent/programs/program_job.hpp"

namespace gridfold {

inline constexpr KindOption kWhereOption{"where", "CONDITION", "Only the rows for which this SQL condition holds"};
inline constexpr KindOption kFileOption{kFileOptionName, "FILE", "Ship this file with the job; repeat for more", true};
inline constexpr KindOption kEnvironmentOption{"cmdenv", "NAME=VALUE", "Set a variable for the programs", true};
inline constexpr KindOption kSilenceOption{"task-timeout-s", "N",
                                           "Fail a program that is silent for N seconds; by default 60"};

// The one argument of the kind, which `example` shows in use.
[[nodiscard]] Result<const TableSchema*> program_table(const PlanRequest& request, std::string_view example);

// A plan with the shipped files, the environment and the silence.
[[nodiscard]] Result<wire::ProgramPlanT> begin_program_plan(const PlanRequest& request);

// Completes it with `columns`, a list as after SELECT, of the rows that pass the filter.
[[nodiscard]] Result<Planned> end_program_plan(const PlanRequest& request, wire::ProgramPlanT plan,
                                               const TableSchema& table, std::string_view columns);

}  // namespace gridfold
