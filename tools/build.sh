#!/usr/bin/env bash
# Configures and builds one CMake preset, with no more compilers at once than the memory allows.
# Usage: tools/build.sh PRESET TARGET [CMAKE-OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."

readonly compiler_kb=1400000 # The largest file takes about this much, and a Raspberry Pi that swaps never finishes.
available_kb=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
jobs=$((available_kb / compiler_kb))
jobs=$((jobs < 1 ? 1 : jobs > $(nproc) ? $(nproc) : jobs))

cmake --preset "$1" --log-level=WARNING "${@:3}" >&2
cmake --build --preset "$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" >&2
