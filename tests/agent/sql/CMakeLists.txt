gridfold_test(sql
  SOURCES answers_test.cpp errors_test.cpp folds_test.cpp harness.cpp oracle_test.cpp random_query.cpp
  LINK gridfold_sql)
