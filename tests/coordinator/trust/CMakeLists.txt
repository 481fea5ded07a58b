gridfold_test(trust SOURCES job_gate_test.cpp vetting_test.cpp LINK gridfold_trust)
