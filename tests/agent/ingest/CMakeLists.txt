gridfold_test(ingest
  SOURCES cells_test.cpp comtrade_test.cpp csv_forms_test.cpp csv_table_test.cpp datapoint_files_test.cpp
          live_readings_test.cpp meters_test.cpp phasors_test.cpp reference_test.cpp
          round_trip_test.cpp text_test.cpp zones_test.cpp
  LINK gridfold_api gridfold_ingest gridfold_test_tables)
