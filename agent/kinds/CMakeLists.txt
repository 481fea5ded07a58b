gridfold_library(kinds
  SOURCES
    kind.cpp
    word_count.cpp word_table.cpp

  PUBLIC gridfold_engine)
