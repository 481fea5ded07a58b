gridfold_library(store
  SOURCES damage.cpp eviction.cpp overlap.cpp packer.cpp read_ahead.cpp revision.cpp room.cpp rows.cpp snapshot.cpp
          sorter.cpp split_format.cpp sqlite.cpp store.cpp store_file.cpp store_file_changes.cpp store_shelf.cpp
          table_entry.cpp
          tail_log.cpp vault.cpp whole_split.cpp write_turns.cpp writer.cpp
          backup_file.cpp collector.cpp salvage.cpp upkeep.cpp
          eraser.cpp migration.cpp sieve.cpp sifted_snapshot.cpp windowed_snapshot.cpp store_shelf_edition.cpp
  PUBLIC gridfold_columns
  PRIVATE PkgConfig::sodium PkgConfig::sqlite PkgConfig::xxhash)
