gridfold_library(fleet PUBLIC gridfold_schema)
