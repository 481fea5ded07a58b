gridfold_library(model_fleet SOURCES model_fleet.cpp model_links.cpp PUBLIC gridfold_fleet gridfold_model_cluster)
gridfold_test(faults SOURCES faults_test.cpp LINK gridfold_model_fleet)
gridfold_test(jobs SOURCES cached_tasks_test.cpp coverage_book_test.cpp rounds_test.cpp stage_run_test.cpp stage_test.cpp traffic_cap_test.cpp worker_parts_test.cpp
  LINK gridfold_model_fleet)
