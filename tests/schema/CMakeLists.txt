gridfold_test(schema SOURCES text_test.cpp wire_test.cpp)
