gridfold_library(merging SOURCES merge_plan.cpp merge_shape.cpp PUBLIC gridfold_fleet)
