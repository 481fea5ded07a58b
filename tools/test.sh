#!/usr/bin/env bash
# Installs what is missing, builds everything, runs the tests, and lists those that skipped themselves.
# Usage: tools/test.sh [native|arm64|armhf|asan|tsan] [CMAKE-OPTION...]
# With GRIDFOLD_FORBID_SKIPS=1 a skipped test is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."

preset=native
if [[ $# -gt 0 && $1 != -* ]]; then
  preset=$1
  shift
fi
folder=build-$preset
if [[ $preset == native ]]; then folder=build; fi

if [[ $preset == native ]]; then tools/setup.sh test; else tools/setup.sh test "$preset"; fi
tools/build.sh "$preset" all "$@"

status=0
ctest --preset "$preset" --parallel "$(nproc)" || status=$?

# CTest shows nothing of a test that passes, but its log has it all.
if grep -a '^SKIPPED:' "$folder/Testing/Temporary/LastTest.log" | sort | uniq -c; then
  if [[ ${GRIDFOLD_FORBID_SKIPS:-} == 1 ]]; then
    echo "tools/test.sh: tests were skipped, which GRIDFOLD_FORBID_SKIPS forbids" >&2
    status=1
  fi
fi
exit "$status"
