gridfold_library(worker
  SOURCES
    attempt_log.cpp outflow.cpp partial_messages.cpp reduction.cpp
    stage_work.cpp stage_work_holder.cpp stage_work_report.cpp stage_work_runner.cpp
    task_ledger.cpp warm_jobs.cpp worker.cpp
  PUBLIC gridfold_queueing)
