# gridfold_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines gridfold_NAME, one folder's static library.
function(gridfold_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(gridfold_${name} STATIC ${arg_SOURCES})
  target_link_libraries(gridfold_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

function(compile_for_speed)
  list(TRANSFORM ARGN PREPEND gridfold_)
  set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endfunction()

# gridfold_test(NAME SOURCES ... LINK ... [LABEL ...]) defines NAME_test, a doctest program that CTest runs.
# The label is `unit`, which also runs under emulation, or `cluster`, which starts real gridfold processes
# and gets the binary's path as the macro GRIDFOLD_BINARY.
function(gridfold_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LINK")
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE gridfold_test_support ${arg_LINK})
  target_compile_options(${name}_test PRIVATE -O0)  # Tests spend their time in the libraries and in the compiler.
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
  if(arg_LABEL STREQUAL cluster)
    add_dependencies(${name}_test gridfold)
    target_compile_definitions(${name}_test PRIVATE GRIDFOLD_BINARY="$<TARGET_FILE:gridfold>")
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)  # Real timeouts need the cores to themselves.
  endif()
endfunction()

# gridfold_registry(LIBRARY TYPE TABLE [FILE CONSTANT...]...) compiles each FILE into gridfold_LIBRARY, and writes
# registry/LIBRARY.hpp, which declares the constants of TYPE that the files define, and lists them in the array TABLE.
function(gridfold_registry library type table)
  set(files ${ARGN})
  set(constants ${ARGN})
  list(FILTER files INCLUDE REGEX "\\.cpp$")
  list(FILTER constants EXCLUDE REGEX "\\.cpp$")
  target_sources(gridfold_${library} PRIVATE ${files})
  list(JOIN constants ", " declared)
  list(JOIN constants ", &" listed)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/registry/${library}.hpp @ONLY CONTENT [[
#pragma once
#include <array>
namespace gridfold {
struct @type@;
extern const @type@ @declared@;
inline constexpr std::array @table@{&@listed@};
}
]])
endfunction()
