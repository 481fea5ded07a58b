gridfold_library(columns SOURCES column.cpp PUBLIC gridfold_schema)
