gridfold_test(net SOURCES network_test.cpp LINK gridfold_net)
