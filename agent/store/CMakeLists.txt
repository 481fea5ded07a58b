gridfold_library(store
  SOURCES catalog.cpp overlap.cpp packer.cpp rows.cpp snapshot.cpp sorter.cpp split_format.cpp spool.cpp sqlite.cpp
          store.cpp vault.cpp writer.cpp
  PUBLIC gridfold_columns
  PRIVATE PkgConfig::sqlite PkgConfig::xxhash)
