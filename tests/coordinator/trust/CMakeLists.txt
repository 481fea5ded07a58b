gridfold_test(trust SOURCES deletion_log_test.cpp job_gate_test.cpp mandate_test.cpp vetting_test.cpp LINK gridfold_trust)
