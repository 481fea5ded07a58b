gridfold_test(doctor SOURCES fleet_checks_test.cpp LINK gridfold_doctor)
