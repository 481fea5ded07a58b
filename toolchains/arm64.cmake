# 64-bit ARM: a Raspberry Pi 3 or later with a 64-bit system. `tools/setup.sh arm64` installs what it needs.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(triplet aarch64-linux-gnu)
set(emulator qemu-aarch64)
include(${CMAKE_CURRENT_LIST_DIR}/multiarch.cmake)
