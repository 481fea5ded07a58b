add_test(NAME docs COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py $<TARGET_FILE:gridfold>)
set_tests_properties(docs PROPERTIES LABELS cluster TIMEOUT 600 RUN_SERIAL ON)
