gridfold_test(lab SOURCES scenario_data_test.cpp scenario_test.cpp traffic_test.cpp LINK gridfold_lab)
gridfold_test(live_lab SOURCES live_lab_test.cpp LINK gridfold_lab gridfold_api LABEL cluster)
