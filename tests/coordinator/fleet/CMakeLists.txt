gridfold_test(fleet SOURCES fleet_test.cpp probing_test.cpp LINK gridfold_fleet)
