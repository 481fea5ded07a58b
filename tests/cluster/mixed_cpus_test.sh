#!/usr/bin/env bash
# A lab of amd64, arm64 and armhf agents, the last two under qemu, moves splits in every direction and answers as amd64
# does alone. Usage: mixed_cpus_test.sh [arm64] [armhf]     By default both. It builds what is missing first.
set -euo pipefail
cd "$(dirname "$0")/../.."
export LC_ALL=C

(($# > 0)) || set -- arm64 armhf
nodes=(amd64 "$@")
declare -A commands=([amd64]="\"$PWD/build/gridfold\""
  [arm64]="\"qemu-aarch64\", \"$PWD/build-arm64/gridfold\"" [armhf]="\"qemu-arm\", \"$PWD/build-armhf/gridfold\"")
tools/setup.sh test "$@"
for preset in native "$@"; do tools/build.sh "$preset" gridfold; done
PATH=$PWD/build:$PATH
jobs=$PWD/tests/cluster/mixed_cpus_jobs.txt
work=$(mktemp -d)
trap 'gridfold lab down "$work/lab" 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"

die() {
  echo "$0: $*" >&2
  exit 1
}
quietly() { "$@" 2>errors || die "$* failed: $(cat errors)"; }

# Every encoding: regular and jittered times, decimals (by frame, by delta, with outliers, patched with true doubles),
# true doubles, a constant, integers beyond 32 bits and below zero, booleans, NULLs, and texts in runs and compressed.
readings() {
  awk -v share="$1" 'function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
    BEGIN {
      seed = share + 1
      print "ts,meter,feeder,kw,kwh,patched,phase,rated,pulses,closed,note"
      for (m = 8 * share; m < 8 * share + 8; m++) for (t = 0; t < 50000; t++) {
        kw = 1 + m % 3 * (t % 1440 > 900) + noise() + (t % 997 == 0) * 5000
        kwh[m] += kw / 60
        printf "%d.%03d,m%d,%s,%s,%.3f,%s,%.17g,230,%.0f,%s,%s\n", 1711000000 + 60 * t, m % 2 * 999 * noise(), m,
          m % 3 ? "Süd" : "north", t % 101 ? sprintf("%.3f", kw) : "", kwh[m], sprintf(t % 300 ? "%.1f" : "%.17g", 9 * noise()),
          noise() - 0.3, (noise() - 0.5) * 2 ^ 42, t % 7 ? (kw > 2 ? "true" : "false") : "", t % 5 ? "" : "état " int(noise() * 900)
      }
    }'
}
waves() {
  awk -v share="$1" 'BEGIN { print "ts,relay,amps"
    for (i = 0; i < 4000; i++) printf "%d.%06d,r%d,%.3f\n", 1711000000 + i / 2000, i % 2000 * 500, share,
      100 * sin(i * 0.15707963268) + 9 * (share + 1) * sin(i * 0.47123889804) + 4 * cos(i * 0.31415926536) }'
}
words() {
  awk -v seed="$(($1 + 1))" 'BEGIN { for (i = 1; i <= 500000; i++)
    printf "%s%d%s", i % 3 ? "Größe" : "wind", (seed = seed * 16807 % 2147483647) % 500, i % 10 ? " " : ".\n" }'
}
equations() {
  awk -v share="$1" 'BEGIN { print "ts,i,j,a,b"; i = 2 * share
    printf "2024-01-01,%d,%d,4,%d\n2024-01-01,%d,%d,1,\n2024-01-01,%d,%d,1,\n2024-01-01,%d,%d,3,2\n", i, i, i + 1, i, i + 1, i + 1, i, i + 1, i + 1 }'
}

# Each agent encodes its own share, and amd64 alone has them all.
import_shares() {
  local share folder
  for share in "${!nodes[@]}"; do
    for table in readings waves words equations; do "$table" "$share" >"$table$share"; done
    for folder in alone "lab/${nodes[share]}"; do
      quietly gridfold import --data "$folder" readings "readings$share" --key meter --tz Europe/Berlin
      quietly gridfold import --data "$folder" waves "waves$share" --key relay
      quietly gridfold import --data "$folder" words "words$share" --text
      quietly gridfold import --data "$folder" equations "equations$share" --key i,j
    done
  done
}

# ask FOLDER JOB [OPTION...]
ask() {
  local words
  if [[ $2 == run\ * ]]; then read -ra words <<<"$2"; else words=(sql "$2"); fi
  quietly gridfold "${words[@]}" --data "$1" --format csv --no-cache --timeout 10m --report report.json "${@:3}"
}

# Byte for byte, but a job marked ~ sums true doubles, which may differ by one part in 10^9 with the order of adding.
agree() {
  if [[ $1 == = ]]; then cmp -s "$2" "$3"; else
    paste -d , "$2" "$3" | awk -F , '{ for (i = 1; i <= NF / 2; i++) { a = $i; b = $(i + NF / 2)
      if (NF % 2 || a != b && (a !~ /^-?[0-9]/ || (a - b) ^ 2 > 1e-18 * (a * a + 1))) exit 1 } }'
  fi
}

# Prints HOLDER>TAKER for the last job's moves, where the report leaves no doubt of them.
moves() {
  jq -r '[.nodes[] | select(.tasks_borrowed > 0).name] as $takers | select($takers | length == 1) |
    .nodes[] | select(.tasks_run - .tasks_borrowed < .tasks_held and .name != $takers[0]) | "\(.name)>\($takers[0])"' report.json
}

check_jobs_at() {
  local number=0 precision job
  while read -r precision job; do
    [[ $precision == [=~] ]] || continue
    ((++number))
    [[ -e expected$number ]] || ask alone "$job" >"expected$number"
    (($(wc -l <"expected$number") > 1)) || die "no rows from $job"
    ask "lab/$1" "$job" --policy backlog >answer
    agree "$precision" "expected$number" answer || die "at $1, $job differs:"$'\n'"$(diff "expected$number" answer | head)"
    moves >>moved
  done <"$jobs"
  echo "$SECONDS s: asked at $1, all $number jobs agree"
}

# Holds every node back but one, which then runs their tasks. Emulation has made the ARM nodes slower already.
favour() {
  local node share
  gridfold lab down lab
  for node in "${nodes[@]}"; do
    case $node in "$1") share=1 ;; amd64) share=0.01 ;; *) share=0.15 ;; esac
    sed -i "s/^cpu_share = .*/cpu_share = $share/" "lab/$node/gridfold.toml"
  done
  quietly gridfold lab up lab
}

for node in "${nodes[@]}"; do
  printf '[[node]]\nname = "%s"\ncommand = [%s]\ncpu_share = 1\n' "$node" "${commands[$node]}"
done >fleet.toml
quietly gridfold lab up lab --scenario fleet.toml
import_shares
printf '[programs]\naccept_shipped = true\n' >>alone/gridfold.toml
for taker in "${nodes[@]}"; do
  favour "$taker"
  check_jobs_at "$taker"
done
echo "Jobs that moved splits, by direction:"
sort moved | uniq -c
(($(sort -u moved | wc -l) == ${#nodes[@]} * (${#nodes[@]} - 1))) || die "in some direction no split moved"
