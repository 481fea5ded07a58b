# Apart, so that tests can put simulated nodes in a world of their own.
gridfold_library(sim_nodes SOURCES agenda.cpp node.cpp rate.cpp PUBLIC gridfold_job_roles)

gridfold_library(sim
  SOURCES bounds.cpp estimates.cpp machine.cpp model.cpp network.cpp simulation.cpp timeline.cpp
          gantt.cpp plot.cpp reservation_study.cpp study.cpp study_text.cpp svg.cpp
  PUBLIC gridfold_lab gridfold_sim_nodes
  PRIVATE gridfold_api gridfold_net gridfold_reservations)

gridfold_library(thesis SOURCES thesis.cpp PUBLIC gridfold_placement)
add_executable(thesis_table thesis_table.cpp)
target_link_libraries(thesis_table PRIVATE gridfold_thesis)
