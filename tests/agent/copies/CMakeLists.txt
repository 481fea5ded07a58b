gridfold_test(copies SOURCES copy_model.cpp faults_test.cpp mobility_test.cpp return_test.cpp rules_test.cpp
  LINK gridfold_copies gridfold_jobs gridfold_worker)
