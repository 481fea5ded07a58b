gridfold_test(codec SOURCES codec_test.cpp LINK gridfold_columns)
