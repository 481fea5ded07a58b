gridfold_library(placement
  SOURCES bound.cpp flow.cpp flow_plan.cpp hadoop.cpp local.cpp min_min.cpp nearest_backlog.cpp policy.cpp pull.cpp stage_view.cpp
  PUBLIC gridfold_schema)
