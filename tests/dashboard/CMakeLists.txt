# Debian's own Python, for which its Selenium is installed.
add_test(NAME dashboard COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/dashboard_test.py $<TARGET_FILE:gridfold>)
set_tests_properties(dashboard PROPERTIES LABELS cluster TIMEOUT 600 RUN_SERIAL ON)
