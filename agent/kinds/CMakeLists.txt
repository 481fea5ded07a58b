gridfold_library(kinds
  SOURCES
    empty.cpp kind.cpp options.cpp sql.cpp
    native.cpp program_plan.cpp stream.cpp
    word_count.cpp word_table.cpp
    row_stage.cpp series_input.cpp
    clustering/centres.cpp clustering/cluster_kinds.cpp clustering/cluster_rounds.cpp clustering/cluster_stage.cpp
    clustering/cluster_views.cpp clustering/day_curves.cpp
    conjugate_gradient.cpp factor.cpp harmonics.cpp spectrum.cpp
  PUBLIC gridfold_engine gridfold_programs
  PRIVATE gridfold_sql)
