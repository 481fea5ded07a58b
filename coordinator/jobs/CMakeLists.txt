gridfold_library(jobs SOURCES scheduler.cpp stage_board.cpp PUBLIC gridfold_fleet gridfold_placement)
