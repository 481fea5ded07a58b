gridfold_library(store PUBLIC gridfold_columns)
