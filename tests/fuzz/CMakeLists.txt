file(GLOB targets CONFIGURE_DEPENDS *_target.cpp)
add_library(fuzz_targets OBJECT target.cpp ${targets})
target_link_libraries(fuzz_targets PUBLIC gridfold_node gridfold_ingest gridfold_model_fleet gridfold_test_queries PkgConfig::xxhash)
target_compile_options(fuzz_targets PRIVATE -O0)

gridfold_test(mutations SOURCES mutations_test.cpp LINK fuzz_targets)

# Links only with the `asan` preset; tools/fuzz.sh runs it.
add_executable(fuzzer EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
