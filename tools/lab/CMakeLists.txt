gridfold_library(lab
  SOURCES agents.cpp control.cpp fair_share.cpp lab.cpp layout.cpp process.cpp shaper.cpp supervisor.cpp traffic.cpp
          pandapower.cpp scenario.cpp scenario_data.cpp scenario_file.cpp scenario_nodes.cpp scenario_places.cpp
          scenario_text.cpp scenario_workload.cpp
  PUBLIC gridfold_schema
  PRIVATE gridfold_api gridfold_election gridfold_ingest gridfold_net gridfold_node)
