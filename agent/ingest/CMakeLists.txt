gridfold_library(ingest PUBLIC gridfold_store)
