gridfold_test(cli SOURCES data_folder_test.cpp statements_test.cpp status_scenario_test.cpp text_test.cpp LINK gridfold_cli gridfold_lab)
gridfold_test(binary SOURCES binary_test.cpp LABEL cluster)
gridfold_test(storage SOURCES kills_test.cpp storage_test.cpp LINK gridfold_lab LABEL cluster)
target_compile_definitions(storage_test PRIVATE FORMAT_1_BACKUP="${CMAKE_CURRENT_SOURCE_DIR}/format1.backup.gz")
