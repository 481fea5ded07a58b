#!/usr/bin/env bash
# Checks the layout of all C++, then the shell and Python scripts and the dashboard, then runs clang-tidy on all code and tests.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh lint
tools/build.sh lint gridfold_schema # clang-tidy needs the compile commands, and the generated headers.

git ls-files -z '*.cpp' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
git ls-files -z '*.py' | xargs -0 pyflakes3
git ls-files -z '*.py' ':!tests' | xargs -0 mypy --strict --ignore-missing-imports --cache-dir=build-lint/mypy --no-error-summary
tsc --project agent/api/dashboard
npm ci --prefix tools/web_lint --ignore-scripts --no-audit --no-fund --loglevel=error
(cd agent/api/dashboard && ../../../tools/web_lint/node_modules/.bin/biome ci --error-on-warnings)
jq -j '.[].file | select(endswith("/embedded.cpp") | not) + "\u0000"' build-lint/compile_commands.json | # That one is only bytes.
  xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 -p build-lint --quiet 2>&1 |
  sed '/ warnings\? generated\.$/d'
echo "clang-format, shellcheck, pyflakes, mypy, tsc, Biome and clang-tidy found nothing"
