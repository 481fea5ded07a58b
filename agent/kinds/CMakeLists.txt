gridfold_library(kinds PUBLIC gridfold_engine)
