gridfold_library(copies
  SOURCES copy_port.cpp keeper.cpp keeper_choice.cpp notary.cpp seats.cpp
          origin.cpp origin_fetch.cpp origin_loss.cpp origin_send.cpp
  PUBLIC gridfold_trust
  PRIVATE PkgConfig::sodium PkgConfig::xxhash)
