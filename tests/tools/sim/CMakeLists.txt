gridfold_test(sim SOURCES flow_test.cpp network_test.cpp simulation_test.cpp study_test.cpp workload_test.cpp LINK gridfold_sim)
target_compile_definitions(sim_test PRIVATE GRIDFOLD_SCENARIOS="${PROJECT_SOURCE_DIR}/scenarios")
gridfold_test(thesis SOURCES thesis_test.cpp LINK gridfold_thesis)
