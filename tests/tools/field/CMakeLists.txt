gridfold_test(field SOURCES deployment_test.cpp node_list_test.cpp packages_test.cpp profiles_test.cpp trial_test.cpp
  LINK gridfold_field gridfold_node)
target_compile_definitions(field_test PRIVATE PROFILES_FOLDER="${PROJECT_SOURCE_DIR}/firmware-configs/profiles")
