gridfold_test(net SOURCES link_test.cpp network_test.cpp pacing_test.cpp relay_test.cpp slow_link_test.cpp tunnel_test.cpp LINK gridfold_election gridfold_net)
