gridfold_test(config SOURCES config_test.cpp LINK gridfold_node)
