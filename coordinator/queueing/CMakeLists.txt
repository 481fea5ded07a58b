gridfold_library(queueing SOURCES classifier.cpp job_queue.cpp queue_policy.cpp PUBLIC gridfold_schema)

gridfold_registry(queueing QueueKind kQueueKinds
  fifo.cpp kFifoQueue
  fair.cpp kFairQueue
  capacity.cpp kCapacityQueue
  bayes.cpp kBayesQueue)
