gridfold_library(kinds
  SOURCES
    empty.cpp kind.cpp options.cpp sql.cpp
    word_count.cpp word_table.cpp
  PUBLIC gridfold_engine
  PRIVATE gridfold_sql)
