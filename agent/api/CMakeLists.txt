gridfold_library(api PUBLIC gridfold_columns)
