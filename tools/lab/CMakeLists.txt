gridfold_library(lab
  SOURCES agents.cpp control.cpp lab.cpp layout.cpp process.cpp scenario.cpp scenario_file.cpp shaper.cpp supervisor.cpp
          traffic.cpp
  PUBLIC gridfold_schema
  PRIVATE gridfold_api gridfold_election gridfold_net gridfold_node)
