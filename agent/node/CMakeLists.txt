gridfold_library(node
  SOURCES
    addresses.cpp config.cpp files.cpp toml_reader.cpp
  PUBLIC gridfold_api
  PRIVATE PkgConfig::toml)
