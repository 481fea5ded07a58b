gridfold_library(placement
  SOURCES backlog.cpp batch.cpp bound.cpp flow.cpp flow_plan.cpp hadoop.cpp hardest_first.cpp local.cpp min_min.cpp
          nearest.cpp nearest_backlog.cpp one_by_one.cpp policy.cpp pull.cpp speculation.cpp stage_view.cpp
  PUBLIC gridfold_schema)
