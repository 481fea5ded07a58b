gridfold_test(word_count SOURCES options_test.cpp word_count_test.cpp LINK gridfold_kinds)
