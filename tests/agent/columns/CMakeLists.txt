gridfold_test(calendar SOURCES calendar_test.cpp table_test.cpp value_text_test.cpp LINK gridfold_columns)
