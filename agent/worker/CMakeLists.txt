gridfold_library(worker SOURCES stage_work.cpp task_ledger.cpp worker.cpp PUBLIC gridfold_schema)
