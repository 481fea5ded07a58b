gridfold_test(calendar SOURCES calendar_test.cpp table_test.cpp LINK gridfold_columns)
