gridfold_library(programs
  SOURCES
    admission.cpp command_words.cpp error_stream.cpp program_file.cpp program_host.cpp program_run.cpp
    sandbox.cpp sandbox_view.cpp
    held_rows.cpp program_job.cpp
    line_program.cpp line_shuffle.cpp line_sorter.cpp stream_fold.cpp stream_mapper.cpp
    native_fold.cpp native_program.cpp
  PUBLIC gridfold_engine
  PRIVATE PkgConfig::xxhash)
target_include_directories(gridfold_programs PUBLIC include)

# What users build their C++ jobs against.
install(DIRECTORY include/gridfold TYPE INCLUDE COMPONENT headers)
