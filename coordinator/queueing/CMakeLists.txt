gridfold_library(queueing
  SOURCES bayes.cpp capacity.cpp classifier.cpp fair.cpp fifo.cpp job_queue.cpp queue_policy.cpp
  PUBLIC gridfold_schema)
