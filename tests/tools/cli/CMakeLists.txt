gridfold_test(cli SOURCES data_folder_test.cpp status_scenario_test.cpp text_test.cpp LINK gridfold_cli gridfold_lab)
gridfold_test(binary SOURCES binary_test.cpp LABEL cluster)
