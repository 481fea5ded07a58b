gridfold_test(config SOURCES config_test.cpp traffic_meter_test.cpp LINK gridfold_node)
gridfold_test(membership SOURCES enrolment_test.cpp live_cluster.cpp membership_test.cpp orders_test.cpp registrar_test.cpp LINK gridfold_node)
gridfold_test(duplicates SOURCES duplicates_test.cpp LINK gridfold_duplicates gridfold_store)
gridfold_test(cache SOURCES cache_test.cpp LINK gridfold_node gridfold_kinds)
