gridfold_library(owner SOURCES coverage_book.cpp owned_stage.cpp owner.cpp PUBLIC gridfold_merging)
