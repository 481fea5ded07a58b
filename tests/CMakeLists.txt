gridfold_library(test_support SOURCES support/doctest.cpp support/main.cpp support/support.cpp PUBLIC gridfold_schema)
target_compile_options(gridfold_test_support PRIVATE -O0)
set_target_properties(gridfold_test_support PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(gridfold_test_support
  PRIVATE GRIDFOLD_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)

add_library(shifted_clock MODULE support/shifted_clock.cpp)

file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM suites CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

foreach(test cluster_test sources_test storage_test)
  add_dependencies(${test} shifted_clock)
  target_compile_definitions(${test} PRIVATE SHIFTED_CLOCK="$<TARGET_FILE:shifted_clock>")
endforeach()
