gridfold_test(word_count SOURCES options_test.cpp word_count_test.cpp LINK gridfold_kinds)
gridfold_test(numerics SOURCES paper_fleet.cpp clustering_test.cpp examples_test.cpp harmonics_test.cpp LINK gridfold_kinds)
