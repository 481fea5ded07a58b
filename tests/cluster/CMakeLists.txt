gridfold_test(cluster SOURCES answers_test.cpp demo_test.cpp duplicates_test.cpp faults_test.cpp lab_fleet.cpp merge_test.cpp LABEL cluster)
