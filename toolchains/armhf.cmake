# 32-bit ARMv7 with hardware floating point. `tools/setup.sh armhf` installs what it needs.
set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(triplet arm-linux-gnueabihf)
set(emulator qemu-arm)
include(${CMAKE_CURRENT_LIST_DIR}/multiarch.cmake)
