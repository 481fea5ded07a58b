gridfold_library(owner SOURCES attendance.cpp coverage_book.cpp owned_stage.cpp owner.cpp round_book.cpp stage_run.cpp
  PUBLIC gridfold_merging)
