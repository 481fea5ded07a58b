# A library, so that it is optimised, and so that the fault simulator can put jobs on top of it.
gridfold_library(model_cluster SOURCES simulation.cpp PUBLIC gridfold_election gridfold_sim_nodes gridfold_test_support)
gridfold_test(election SOURCES reshaping_test.cpp rules_test.cpp timing_test.cpp voters_test.cpp LINK gridfold_model_cluster)
