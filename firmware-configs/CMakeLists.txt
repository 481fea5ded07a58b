# What `cmake --install` installs beside the headers. The packages are made from it.
include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})

install(TARGETS gridfold)
install(FILES systemd/gridfold.service DESTINATION lib/systemd/system)
install(FILES systemd/gridfold.sysusers DESTINATION lib/sysusers.d RENAME gridfold.conf)
install(FILES completion/gridfold.bash DESTINATION ${share}/bash-completion/completions RENAME gridfold)
install(FILES completion/_gridfold DESTINATION ${share}/zsh/site-functions)
install(DIRECTORY profiles DESTINATION ${share}/gridfold)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/tools/bench/board.sh DESTINATION ${share}/gridfold)
install(FILES ${PROJECT_SOURCE_DIR}/tools/bench/queries.sql DESTINATION ${share}/gridfold)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)

# The program describes its own commands. Only when installing, so that a cross build alone needs no emulator.
install(CODE "
  set(version ${PROJECT_VERSION})
  execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} \"$<TARGET_FILE:gridfold>\" manual
    OUTPUT_VARIABLE commands COMMAND_ERROR_IS_FATAL ANY)
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/gridfold.1.in\" \"${CMAKE_CURRENT_BINARY_DIR}/gridfold.1\" @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gridfold.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
