gridfold_library(election SOURCES codec.cpp election.cpp office.cpp replica.cpp PUBLIC gridfold_schema)
