gridfold_test(lab SOURCES scenario_test.cpp traffic_test.cpp LINK gridfold_lab)
