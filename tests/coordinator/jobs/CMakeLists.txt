gridfold_test(planning SOURCES planning_test.cpp LINK gridfold_jobs)
