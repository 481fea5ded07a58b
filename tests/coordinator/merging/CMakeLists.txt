gridfold_test(merging SOURCES merge_plan_test.cpp LINK gridfold_merging)
