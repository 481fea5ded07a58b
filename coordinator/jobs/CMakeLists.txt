gridfold_library(jobs SOURCES forecast.cpp merge_desk.cpp scheduler.cpp stage_board.cpp traffic_cap.cpp
  PUBLIC gridfold_fleet gridfold_merging gridfold_placement)
