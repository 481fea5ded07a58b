gridfold_library(store
  SOURCES overlap.cpp packer.cpp read_ahead.cpp rows.cpp snapshot.cpp sorter.cpp spill_codec.cpp split_format.cpp
          spool.cpp sqlite.cpp store.cpp store_file.cpp vault.cpp writer.cpp
  PUBLIC gridfold_columns
  PRIVATE PkgConfig::sqlite PkgConfig::xxhash)
