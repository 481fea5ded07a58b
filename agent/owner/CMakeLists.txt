gridfold_library(owner SOURCES attendance.cpp coverage_book.cpp owned_stage.cpp owner.cpp stage_run.cpp
  PUBLIC gridfold_merging)
