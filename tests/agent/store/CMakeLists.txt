gridfold_library(test_tables SOURCES table_text.cpp PUBLIC gridfold_store gridfold_test_support)
gridfold_test(store SOURCES deletion_test.cpp durability_test.cpp model_test.cpp shelf_test.cpp store_test.cpp LINK gridfold_test_tables PkgConfig::sqlite)
gridfold_test(upkeep SOURCES collector_test.cpp damage_test.cpp faulty_disk.cpp migration_test.cpp power_cut_test.cpp
  retention_test.cpp LINK gridfold_test_tables PkgConfig::sqlite)
target_compile_definitions(upkeep_test PRIVATE FORMAT_1_BACKUP="${PROJECT_SOURCE_DIR}/tests/tools/cli/format1.backup.gz")
