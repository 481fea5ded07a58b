gridfold_test(queueing SOURCES job_queue_test.cpp LINK gridfold_queueing)
