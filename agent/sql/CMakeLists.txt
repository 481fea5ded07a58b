gridfold_library(sql PUBLIC gridfold_engine)
