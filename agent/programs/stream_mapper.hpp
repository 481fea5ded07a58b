// One attempt at a task of a streaming job: its rows go to the mapper as lines.
#pragma once

#include "agent/programs/line_shuffle.hpp"
#include "agent/programs/program_job.hpp"

namespace gridfold::programs {

inline constexpr std::size_t kTextOriginColumns = 2;  // Of an input `of_text`: the file, and the line's number.

// In a job without reducers, each line of `output` is a key that gives its place, a tab, and some whole lines.
[[nodiscard]] Result<> run_mapper(const ProgramJob& job, std::span<const Split> splits, LineShuffle& output,
                                  const Checkpoint& go_on);

}  // namespace gridfold::programs
