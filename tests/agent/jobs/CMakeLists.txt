gridfold_test(jobs SOURCES coverage_book_test.cpp model_fleet.cpp stage_test.cpp traffic_cap_test.cpp
  worker_parts_test.cpp LINK gridfold_sim_nodes)
