gridfold_test(cluster SOURCES answers_test.cpp cache_test.cpp copies_test.cpp demo_test.cpp doctor_test.cpp duplicates_test.cpp faults_test.cpp field_test.cpp lab_fleet.cpp links_test.cpp merge_test.cpp references_test.cpp rounds_test.cpp shell_test.cpp sql_test.cpp standing_test.cpp LABEL cluster)
gridfold_test(roles SOURCES roles_test.cpp ../agent/node/live_cluster.cpp LINK gridfold_node LABEL cluster)

add_test(NAME namespaces COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/namespaces_test.sh $<TARGET_FILE:gridfold>)
set_tests_properties(namespaces PROPERTIES LABELS cluster TIMEOUT 600 RUN_SERIAL ON)

gridfold_test(api_clients SOURCES api_test.cpp lab_fleet.cpp LINK gridfold_api LABEL cluster)
target_compile_definitions(api_clients_test PRIVATE
  GRIDFOLD_API_MANUAL="${PROJECT_SOURCE_DIR}/docs/api.md" OPENAPI_CHECK="${CMAKE_CURRENT_SOURCE_DIR}/openapi_check.py")
