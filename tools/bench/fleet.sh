#!/usr/bin/env bash
# Measures live labs: how well links are measured, what a slow node gains, how soon a coordinator is replaced, and what
# the choice of merge gains.
# Usage: tools/bench/fleet.sh
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"
[[ $# -eq 0 ]] || show_help
start_work gridfold

status() { "$gridfold" status --data "lab/$1" --format json; }

# Starts the scenario on standard input, and waits until every link is measured.
start_lab() {
  stop_lab
  cat >scenario.toml
  quietly "$gridfold" lab up lab --scenario scenario.toml
  for _ in $(seq 600); do
    if status n1 | jq -e '(.nodes | length) as $n | [.links[] | select(.mb_s)] | length == $n * ($n - 1)' >/dev/null; then
      return
    fi
    sleep 0.1
  done
  die "the links were not measured within a minute"
}

# Runs the job ${@:2} $1 times, and prints the report of the run with the median time.
median_report() {
  for _ in $(seq "$1"); do
    quietly "$gridfold" "${@:2}" --data lab/n1 --format csv --report report.json >"answer.csv"
    cat report.json
  done | jq -s 'sort_by(.makespan_s) | .[length / 2 | floor]'
}

links='{"n1": [25, 25, 2, 0.3], "n2": [12, 12, 4, 0.02], "n3": [0.6, 2.5, 40, 0.3], "n4": [0.1, 0.1, 90, 0.3]}'
start_lab < <(jq -r 'to_entries[] | "[[node]]\nname = \"\(.key)\"\nup_mb_s = \(.value[0])\ndown_mb_s = \(.value[1])
rtt_ms = \(.value[2])\ncpu_share = \(.value[3])"' <<<"$links")
status n1 | jq -r --argjson set "$links" 'def worst(ratios): [ratios - 1 | fabs] | max * 100 | round;
  "links: the worst round trip is off by \(worst(.links[] | .rtt_ms / ($set[.from][2] + $set[.to][2])))%, " +
  "the worst bandwidth by \(worst(.links[] | .mb_s / ([$set[.from][0], $set[.to][1]] | min)))%"'

echo "word count, with all 30 MB of text on a node that has 2% of a core:"
awk 'BEGIN { for (i = 1; i <= 5000000; i++) printf "w%d%s", int(rand() * rand() * 20000), i % 12 ? " " : "\n" }' >words
quietly "$gridfold" import --data lab/n2 --text words words
for policy in local hadoop nearest-backlog min-min flow; do
  median_report 7 run wordcount words --policy "$policy" |
    jq -r '"  \(.policy): \(.makespan_s * 100 | round / 100) s, locality \(.locality * 100 | round)%"'
done

start_lab < <(printf '[[node]]\nname = "n%s"\n' 1 2 3 4)
echo -n "a killed coordinator is replaced after, in ms:"
for _ in 1 2 3 4 5; do
  old=$(status n4 | jq -r .coordinator)
  start=${EPOCHREALTIME/./}
  quietly "$gridfold" lab kill lab "$old"
  for _ in $(seq 1000); do
    if status n4 | jq -e --arg old "$old" '.coordinator and .coordinator != $old' >/dev/null; then break; fi
    sleep 0.01
  done
  echo -n " $(((${EPOCHREALTIME/./} - start) / 1000))"
  quietly "$gridfold" lab start lab "$old"
  sleep 1
done
echo

echo "seven nodes with the same 40,000 groups, and an owner behind 0.2 MB/s:"
start_lab < <(
  printf '[[node]]\nname = "n1"\nup_mb_s = 0.2\ndown_mb_s = 0.2\nrtt_ms = 20\n'
  printf '[[node]]\nname = "n%s"\nup_mb_s = 5\ndown_mb_s = 5\nrtt_ms = 5\n' 2 3 4 5 6 7 8
)
for node in 2 3 4 5 6 7 8; do
  awk -v node="$node" 'BEGIN { srand(node); print "ts,meter,kw"
    for (i = 0; i < 40000; i++) printf "%d,m%d,%.3f\n", 1700000000 + 60 * i, node, 5 * rand() }' >readings.csv
  quietly "$gridfold" import --data "lab/n$node" --key meter readings readings.csv
done
for query in 'SELECT ts, sum(kw) FROM readings GROUP BY ts' 'SELECT sum(kw) FROM readings'; do
  echo "  $query"
  for merge in direct auto; do
    median_report 5 sql "$query" --no-cache --merge "$merge" |
      jq -r --arg asked "$merge" '"    \($asked): \(.makespan_s * 1000 | round) ms, \(.network_bytes) bytes, \(.merge)"'
  done
done
