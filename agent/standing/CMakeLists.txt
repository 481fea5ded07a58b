gridfold_library(standing SOURCES backlog.cpp cadence.cpp claims.cpp PUBLIC gridfold_columns)
