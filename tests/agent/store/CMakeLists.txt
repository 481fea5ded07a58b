gridfold_library(test_tables SOURCES table_text.cpp PUBLIC gridfold_store gridfold_test_support)
gridfold_test(store SOURCES deletion_test.cpp durability_test.cpp model_test.cpp shelf_test.cpp store_test.cpp LINK gridfold_test_tables PkgConfig::sqlite)
gridfold_test(upkeep SOURCES collector_test.cpp damage_test.cpp faulty_disk.cpp power_cut_test.cpp retention_test.cpp
  LINK gridfold_test_tables PkgConfig::sqlite)
