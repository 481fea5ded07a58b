set(definitions
  # Stored data and plans
  table
  manifest
  column
  plan
  reference

  # The fleet
  election
  fleet
  order

  # Copies
  copies
  deletion

  # Links
  link

  # The API
  api

  # Jobs
  census
  clustering
  desk
  empty
  examples
  harmonics
  jobs
  standing
  programs
  trial
  word_count
)

set(generated ${PROJECT_BINARY_DIR}/generated)
foreach(name IN LISTS definitions)
  set(header ${generated}/schema/${name}_generated.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${FLATC} --cpp --cpp-std c++17 --scoped-enums --gen-object-api --reflect-types -o ${generated}/schema
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.fbs
    DEPENDS ${name}.fbs)
  list(APPEND headers ${header})
endforeach()

gridfold_library(schema SOURCES deletion.cpp job_message.cpp partial_keys.cpp result.cpp text.cpp wire.cpp ${headers} PUBLIC PkgConfig::fmt)
target_include_directories(gridfold_schema PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(gridfold_schema SYSTEM PUBLIC ${generated})
