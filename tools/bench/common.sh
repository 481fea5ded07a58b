# What the benchmarks share. They source it, and then work in a folder that goes when they end.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
gridfold=${GRIDFOLD:-$root/build/gridfold}
# shellcheck disable=SC2034 # The scripts use it.
classic_policies=(nearest backlog nearest-backlog min-min max-min sufferage fast-greedy mct met olb)

die() {
  echo "$0: $*" >&2
  exit 1
}

show_help() { exec sed -n '2,/^# shellcheck/{/^# shellcheck/!s/^# //p}' "$0"; }

# Runs a command, and shows its standard error only if it fails.
quietly() { "$@" 2>errors || die "${*:1:2} failed: $(cat errors)"; }

# The query of queries.sql that is called $1.
named_query() { sed -n "/^-- $1\$/{n;p}" "$here/queries.sql"; }

stop_lab() {
  if [[ -d $work/lab ]]; then "$gridfold" lab down "$work/lab" 2>/dev/null || true; fi
  rm -rf "$work/lab"
}

# Builds the target $1, unless the variable GRIDFOLD names a binary.
start_work() {
  [[ -n ${GRIDFOLD-} ]] || { "$root/tools/setup.sh" && "$root/tools/build.sh" native "$1"; } >&2
  work=$(mktemp -d "$root/build/bench.XXXXXX")
  trap 'stop_lab; rm -rf "$work"' EXIT
  cd "$work"
}
