gridfold_test(standing SOURCES backlog_test.cpp cadence_test.cpp LINK gridfold_standing)
