# The libraries, all from the system: nothing is downloaded. tools/setup.sh installs them.
# Those that are loaded on first use are in agent/libraries.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(fmt REQUIRED IMPORTED_TARGET fmt)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(date REQUIRED)

# The shell's line editor is linked statically: as shared libraries it would stay in every agent's resident memory.
foreach(name IN ITEMS edit bsd md)
  find_library(STATIC_${name} lib${name}.a REQUIRED)
  list(APPEND LINE_EDITOR_LIBRARIES ${STATIC_${name}})
endforeach()

# Generated headers are tied to flatc's version, and its CMake package changes name between releases.
find_program(FLATC flatc REQUIRED)
