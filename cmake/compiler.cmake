# Language level, warnings, and the tools that make builds quick.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Each target is compiled as one file, which parses every header once. Not in batches, or a clash of names would come and go.
option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Assertions guard invariants on unattended machines, so release builds keep them.
set(CMAKE_CXX_FLAGS_RELEASE "-Os")

add_compile_options(
  -Wall -Wextra -Wconversion
  -Wno-missing-field-initializers  # Designated initialisers leave out what keeps its default.
  -Wno-psabi                       # Notes on an ARM calling convention that changed in GCC 7.
  -ffp-contract=off                # Fused multiply-add would make arm64 round differently from amd64.
  -ffunction-sections -fdata-sections
  $<$<BOOL:${GRIDFOLD_WERROR}>:-Werror>)
add_compile_definitions(_FILE_OFFSET_BITS=64)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()
