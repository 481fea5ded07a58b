gridfold_library(node PUBLIC gridfold_api)
