# The profiles and the hosts' script are compiled in, so that one binary is all that a deployment needs.
file(GLOB profile_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/firmware-configs/profiles/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profile_files} host.sh)
set(profiles "")
foreach(file IN LISTS profile_files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND profiles "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(READ host.sh script)
file(CONFIGURE OUTPUT profiles.inc CONTENT "@profiles@" @ONLY)
file(CONFIGURE OUTPUT host_script.inc CONTENT "R\"embedded(@script@)embedded\"\n" @ONLY)

gridfold_library(field
  SOURCES
    node_list.cpp profiles.cpp first_boot.cpp host_script.cpp
    deployed_hosts.cpp deployment.cpp installation.cpp packages.cpp ssh.cpp
    held_answer.cpp trial_charts.cpp trial_record.cpp trial_report.cpp
  PUBLIC gridfold_api
  PRIVATE gridfold_ingest gridfold_node gridfold_sim PkgConfig::xxhash)
target_include_directories(gridfold_field PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
