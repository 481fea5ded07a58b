# The files with loops over blocks, which GCC vectorises only at -O3.
set(kernels
  arithmetic.cpp group_table.cpp logic.cpp math.cpp moments.cpp segments.cpp selection.cpp sums.cpp time.cpp
  vectors.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3)

gridfold_library(engine
  SOURCES ${kernels} aggregate.cpp casts.cpp columns.cpp describe.cpp evaluator.cpp extremes.cpp function.cpp grouping.cpp
          piece.cpp piece_keys.cpp plan.cpp program.cpp ranges.cpp row_sorter.cpp sort.cpp sorted_runs.cpp
          source.cpp stage.cpp steps.cpp totals.cpp
  PUBLIC gridfold_columns
  PRIVATE PkgConfig::xxhash)

# Kernels also compute on the slots of NULLs and on a peer's numbers, where overflow must be harmless. Nothing reads
# floating-point flags, and saying so lets loops with comparisons of doubles vectorise.
target_compile_options(gridfold_engine PRIVATE -fwrapv -fno-trapping-math -fno-math-errno)
