gridfold_test(net SOURCES link_test.cpp network_test.cpp pacing_test.cpp LINK gridfold_net)
