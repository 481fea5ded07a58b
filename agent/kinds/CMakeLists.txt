gridfold_library(kinds
  SOURCES kind.cpp options.cpp program_plan.cpp row_stage.cpp series_input.cpp spectrum.cpp word_table.cpp
          clustering/centres.cpp clustering/cluster_rounds.cpp clustering/cluster_stage.cpp clustering/cluster_views.cpp
          clustering/day_curves.cpp
  PUBLIC gridfold_engine gridfold_programs
  PRIVATE gridfold_sql)

gridfold_registry(kinds JobKind kJobKinds
  sql.cpp kSqlKind
  word_count.cpp kWordCountKind
  clustering/cluster_kinds.cpp kKMeansKind kPamKind kClaraKind
  harmonics.cpp kHarmonicsKind
  conjugate_gradient.cpp kConjugateGradientKind
  factor.cpp kFactorKind
  stream.cpp kStreamKind
  native.cpp kNativeKind
  empty.cpp kEmptyKind)
