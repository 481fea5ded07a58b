gridfold_library(test_queries SOURCES harness.cpp random_query.cpp PUBLIC gridfold_sql gridfold_test_support)
target_compile_options(gridfold_test_queries PRIVATE -O0)

gridfold_test(sql
  SOURCES answers_test.cpp errors_test.cpp folds_test.cpp oracle_test.cpp series_test.cpp
  LINK gridfold_test_queries)
