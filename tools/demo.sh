#!/usr/bin/env bash
# Installs what is missing, builds the binary, and runs `gridfold demo` with any arguments given.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh
tools/build.sh native gridfold
exec build/gridfold demo "$@"
