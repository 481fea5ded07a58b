gridfold_library(worker
  SOURCES
    outflow.cpp partial_messages.cpp reduction.cpp
    stage_work.cpp task_ledger.cpp worker.cpp
  PUBLIC gridfold_schema)
