#!/usr/bin/env bash
# Measures this machine: an import, and the ten benchmark queries on one core. It needs only gridfold and awk, and is
# installed in share/gridfold. It works in a new folder under the current one, and leaves the service's alone.
# Usage: board.sh [DAYS]     Of 200 meters' minute readings: by default 14, which are 4 M rows and 250 MB for a while.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

days=${1:-14}
[[ $days =~ ^[1-9][0-9]{0,2}$ ]] || exec sed -n '2,4s/^# //p' "$0"
gridfold=${GRIDFOLD:-gridfold}
queries=$(dirname "$0")/queries.sql
work=$(mktemp -d gridfold-board.XXXXXX)
trap 'rm -rf "$work"' EXIT

# The table of readings.sql, with other noise.
readings() {
  awk -v days="$days" '
    function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
    BEGIN {
      seed = 1
      print "ts,meter,feeder,kw,volts,pf,kwh"
      for (t = 0; t < days * 1440; t++) for (m = 0; m < 200; m++) {
        kw = (0.4 + m % 7 * 0.3) * (1.3 + sin(6.2831853 * (t / 1440 + m / 400))) * (0.8 + 0.4 * noise())
        b = noise()
        kwh[m] += kw / 60
        if (noise() > 0.001) printf "%d,m%04d,f%02d,%.3f,%.1f,%.2f,%.3f\n", 1708387200 + 60 * t, m, m % 20, kw,
          236 - 4 * kw + 6 * (b - 0.5), 0.85 + 0.14 * b, 1000 * m + kwh[m]
      }
    }'
}

milliseconds() {
  local start=${EPOCHREALTIME/./}
  "$gridfold" "$@" --data "$work/node" --threads 1 >/dev/null 2>"$work/errors" || { cat "$work/errors" >&2 && exit 1; }
  echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

row() { printf '%-18s %8d ms\n' "$@"; }

readings >"$work/readings.csv"
model=$(sed -n 's/^\(Model\|Hardware\|model name\)\s*: //p' /proc/cpuinfo | tail -n 1)
echo "$("$gridfold" --version) on $model ($(uname -m)): $(($(wc -l <"$work/readings.csv") - 1)) readings; medians of 3"
took=$(milliseconds import readings "$work/readings.csv" --key meter)
row import "$took"
sed -n '/^-- [a-z-]*$/{s/^-- //;N;s/\n/ /p}' "$queries" | while read -r name query; do
  took=$(for _ in 1 2 3; do milliseconds sql --format csv "$query"; done | sort -n | sed -n 2p)
  row "$name" "$took"
done
