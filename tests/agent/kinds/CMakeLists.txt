gridfold_test(word_count SOURCES word_count_test.cpp LINK gridfold_kinds)
