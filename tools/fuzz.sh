#!/usr/bin/env bash
# Runs libFuzzer on each decoder in tests/fuzz, under the address and undefined-behaviour sanitizers.
# Usage: tools/fuzz.sh [SECONDS [TARGET...]]     By default 300 s on every target.
# The corpus grows in build-asan/corpus, and an input that finds a fault is left in build-asan.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh asan
tools/build.sh asan fuzzer
cd build-asan

seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(tests/fuzz/fuzzer)

for target in "${targets[@]}"; do
  mkdir -p "corpus/$target"
  if ! GRIDFOLD_TARGET=$target GRIDFOLD_CORPUS=corpus/$target tests/fuzz/fuzzer "corpus/$target" \
    -max_total_time="$seconds" -timeout=20 -artifact_prefix="$target-" 2>"$target.log"; then
    tail -n 60 "$target.log" >&2
    exit 1
  fi
  echo "$target: $(tail -n 1 "$target.log")"
done
