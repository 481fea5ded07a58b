gridfold_test(api SOURCES client_test.cpp http_test.cpp writers_test.cpp LINK gridfold_api)
