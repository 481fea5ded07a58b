gridfold_library(node
  SOURCES
    addresses.cpp config.cpp files.cpp toml_reader.cpp
    enrolment.cpp member_files.cpp membership.cpp monitor.cpp registrar.cpp replies.cpp requests.cpp token.cpp
  PUBLIC gridfold_api gridfold_election gridfold_fleet gridfold_net
  PRIVATE PkgConfig::sodium PkgConfig::toml PkgConfig::xxhash)
