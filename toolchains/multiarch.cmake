# Cross-compiles for ${triplet} against Debian's multiarch libraries, and runs the tests under ${emulator}.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${triplet})
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/${triplet}/pkgconfig:/usr/share/pkgconfig)

# Without -L: that would pair the cross compiler's loader with the multiarch C library.
set(CMAKE_CROSSCOMPILING_EMULATOR ${emulator})
