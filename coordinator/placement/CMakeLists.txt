gridfold_library(placement
  SOURCES batch.cpp bound.cpp flow_plan.cpp policy.cpp pull.cpp speculation.cpp stage_view.cpp
  PUBLIC gridfold_schema)

# The first is the default.
gridfold_registry(placement Policy kPolicies
  flow.cpp kFlowPolicy
  local.cpp kLocalPolicy
  hadoop.cpp kHadoopPolicy
  nearest.cpp kNearestPolicy
  backlog.cpp kBacklogPolicy
  nearest_backlog.cpp kNearestBacklogPolicy
  min_min.cpp kMinMinPolicy
  hardest_first.cpp kMaxMinPolicy kSufferagePolicy
  one_by_one.cpp kFastGreedyPolicy kMctPolicy kMetPolicy kOlbPolicy)
