gridfold_library(election SOURCES codec.cpp election.cpp office.cpp record.cpp replica.cpp voters.cpp PUBLIC gridfold_schema)
