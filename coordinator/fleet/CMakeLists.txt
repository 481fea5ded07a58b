gridfold_library(fleet SOURCES fleet.cpp fleet_view.cpp heartbeat.cpp link_map.cpp probing.cpp PUBLIC gridfold_schema)
