gridfold_test(placement SOURCES policy_test.cpp LINK gridfold_placement)
