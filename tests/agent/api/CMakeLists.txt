gridfold_test(api SOURCES client_test.cpp http_test.cpp metrics_test.cpp status_json_test.cpp writers_test.cpp LINK gridfold_api)
gridfold_test(api_tcp SOURCES tcp_test.cpp LINK gridfold_node)
target_compile_definitions(api_tcp_test PRIVATE GRIDFOLD_API_SOURCES="${PROJECT_SOURCE_DIR}/agent/api")
