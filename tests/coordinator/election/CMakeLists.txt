gridfold_test(election SOURCES faults_test.cpp rules_test.cpp simulation.cpp timing_test.cpp LINK gridfold_election)
