gridfold_library(net SOURCES event_loop.cpp PUBLIC gridfold_schema Threads::Threads)
