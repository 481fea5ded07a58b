gridfold_library(columns
  SOURCES append.cpp calendar.cpp codec.cpp column.cpp pack.cpp reader.cpp reference_table.cpp spill_codec.cpp spool.cpp
          table.cpp unpack.cpp value_text.cpp vector.cpp zone.cpp
  PUBLIC gridfold_schema
  PRIVATE date::date PkgConfig::xxhash PkgConfig::zstd)

# GCC vectorises loops of unknown length only at -O3.
set_source_files_properties(pack.cpp reader.cpp unpack.cpp vector.cpp PROPERTIES COMPILE_OPTIONS -O3)
