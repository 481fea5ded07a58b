gridfold_library(doctor SOURCES finding.cpp fleet_checks.cpp reading_checks.cpp PUBLIC gridfold_api PRIVATE gridfold_fleet)
