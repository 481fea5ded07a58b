gridfold_library(lab PUBLIC gridfold_schema)
