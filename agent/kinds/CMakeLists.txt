gridfold_library(kinds
  SOURCES
    empty.cpp kind.cpp options.cpp sql.cpp
    native.cpp program_plan.cpp stream.cpp
    word_count.cpp word_table.cpp
  PUBLIC gridfold_engine gridfold_programs
  PRIVATE gridfold_sql)
