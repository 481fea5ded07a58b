gridfold_test(placement SOURCES bound_test.cpp braun_test.cpp flow_test.cpp policy_test.cpp speculation_test.cpp
  LINK gridfold_placement)
