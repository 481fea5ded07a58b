gridfold_library(trust SOURCES deletion_log.cpp job_gate.cpp mandate.cpp order.cpp trust.cpp twin_watch.cpp vetting.cpp
  PUBLIC gridfold_election
  PRIVATE PkgConfig::sodium)
