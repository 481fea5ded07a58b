gridfold_library(sql
  SOURCES aggregates.cpp binder.cpp calls.cpp deletion.cpp from.cpp interval.cpp lowering.cpp names.cpp parse_tree.cpp
          parser_thread.cpp planner.cpp query_text.cpp relation.cpp select.cpp series.cpp step_builder.cpp subqueries.cpp
          terms.cpp times.cpp windows.cpp
          hints.cpp pushdown.cpp respelling.cpp row_lists.cpp series_range.cpp
  PUBLIC gridfold_engine
  PRIVATE gridfold_libpg_query Threads::Threads)
