gridfold_library(sim
  SOURCES agenda.cpp bounds.cpp estimates.cpp model.cpp network.cpp node.cpp rate.cpp simulation.cpp timeline.cpp
          gantt.cpp plot.cpp study.cpp study_text.cpp svg.cpp
  PUBLIC gridfold_job_roles gridfold_lab
  PRIVATE gridfold_api gridfold_net)
