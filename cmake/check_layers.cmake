# Fails where a file includes a header of a folder that the top CMakeLists.txt adds after its own.
cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
file(STRINGS ${root}/CMakeLists.txt folders REGEX "^add_subdirectory")
list(TRANSFORM folders REPLACE ".*\\((.+)\\)" "\\1")

set(allowed "registry|gridfold")  # Generated headers, and those that are installed.
foreach(folder IN LISTS folders)
  string(APPEND allowed "|${folder}")
  file(GLOB_RECURSE files ${root}/${folder}/*.cpp ${root}/${folder}/*.hpp)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \".*/")
    list(FILTER includes EXCLUDE REGEX "\"(${allowed})/")
    if(includes)
      message(SEND_ERROR "${file} reaches into a later folder: ${includes}")
    endif()
  endforeach()
endforeach()
