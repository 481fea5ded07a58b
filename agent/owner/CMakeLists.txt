gridfold_library(owner PUBLIC gridfold_schema)
