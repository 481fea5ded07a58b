#!/usr/bin/env bash
# Measures an idle metered node's traffic at its interface, with every header, and extrapolates to a month of 31 days.
# Usage, as root: tools/bench/metered.sh GRIDFOLD [SECONDS]
# shellcheck source=tools/lab/namespaces.sh
source "$(dirname "$0")/../lab/namespaces.sh"
gridfold=$(realpath "$1")
span=${2:-600}
isolate "$@"

readonly measured=(metered behind-nat plain)
for node in n1 n2 n3 metered plain; do add_public $node; done
add_behind_nat behind-nat
found n1
enrol n2
enrol n3
eventually status_has n1 '^ *n3 .*(voter|coordinator)'
enrol plain --dial-out-only
enrol metered --monthly-mb 50
enrol behind-nat --monthly-mb 50 --dial-out-only
sleep 130 # Until the connections that only the start needed have closed.

declare -A before=()
for node in "${measured[@]}"; do before[$node]=$(bytes_at "$node"); done
sleep "$span"
for node in "${measured[@]}"; do
  awk -v node="$node" -v start="${before[$node]}" -v end="$(bytes_at "$node")" -v span="$span" 'BEGIN {
    rate = (end - start) / span
    printf "%s: %.1f B/s, %.1f MB a month; %d kB to join and start, %d kB in all\n", node, rate, rate * 31 * 86400 / 1e6, start / 1000, end / 1000
  }'
done
at metered status | grep 'metered,'
grep -h 'is down' ./*.log || true
