# The files with loops over blocks, which GCC vectorises only at -O3.
set(kernels
  arithmetic.cpp group_finder.cpp group_table.cpp logic.cpp math.cpp moments.cpp segments.cpp selection.cpp sums.cpp time.cpp
  vectors.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3)

gridfold_library(engine
  SOURCES ${kernels} aggregate.cpp arg_extremes.cpp casts.cpp columns.cpp composite.cpp curves.cpp describe.cpp
          evaluator.cpp extremes.cpp function.cpp gap_fill.cpp grouping.cpp join.cpp list_readers.cpp listing.cpp
          nested_groups.cpp nested_windows.cpp nesting.cpp piece.cpp piece_keys.cpp plan.cpp plan_decoder.cpp
          plan_encoder.cpp program.cpp projection.cpp ranges.cpp ranking.cpp registers.cpp row_feeder.cpp row_sorter.cpp
          sliding_aggregate.cpp sort.cpp sorted_runs.cpp source.cpp stage.cpp steps.cpp tape.cpp texts.cpp
          time_conversions.cpp totals.cpp windowing.cpp
          lookup_table.cpp lookups.cpp whole_series.cpp
  PUBLIC gridfold_columns
  PRIVATE PkgConfig::utf8proc PkgConfig::xxhash)

# Kernels also compute on the slots of NULLs and on a peer's numbers, where overflow must be harmless. Nothing reads
# floating-point flags, and saying so lets loops with comparisons of doubles vectorise.
target_compile_options(gridfold_engine PRIVATE -fwrapv -fno-trapping-math -fno-math-errno)
