gridfold_test(program_parts SOURCES parts_test.cpp LINK gridfold_programs)
gridfold_test(programs SOURCES manual_test.cpp guards_test.cpp streaming_test.cpp ../../cluster/lab_fleet.cpp LABEL cluster)
target_compile_definitions(programs_test PRIVATE GRIDFOLD_MANUAL="${PROJECT_SOURCE_DIR}/docs/programs.md")
