gridfold_library(test_queries SOURCES harness.cpp random_query.cpp PUBLIC gridfold_sql gridfold_test_support)
target_compile_options(gridfold_test_queries PRIVATE -O0)

gridfold_test(sql
  SOURCES answers_test.cpp cookbook_test.cpp deletion_test.cpp errors_test.cpp folds_test.cpp oracle_test.cpp ordering_test.cpp series_test.cpp
  LINK gridfold_test_queries)
target_compile_definitions(sql_test PRIVATE GRIDFOLD_COOKBOOK="${PROJECT_SOURCE_DIR}/docs/cookbook.md")
