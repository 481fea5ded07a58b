gridfold_library(worker PUBLIC gridfold_schema)
