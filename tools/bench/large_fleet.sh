#!/usr/bin/env bash
# Runs many real agents: joining, a query, and what an idle node and the coordinator hold.
# Usage: tools/bench/large_fleet.sh grid|crowd [NODES]
#   grid   a lab of 100 nodes on the IEEE 118-bus grid, with links of 1 MB/s and a twentieth of a core each;
#          also a heavy job, and everything restarting at once
#   crowd  1,354 nodes on loopback, with no shaper between them. It takes some 10 GB of memory
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

case ${1-} in
  grid) nodes=${2:-100} ;;
  crowd) nodes=${2:-1354} ;;
  *) show_help ;;
esac
shape=$1
ulimit -Sn 1024 # As under systemd.
start_work gridfold
trap 'stop_$shape; rm -rf "$work"' EXIT

timed() {
  local start=$EPOCHREALTIME
  "${@:2}"
  awk -v start="$start" -v end="$EPOCHREALTIME" -v what="$1" 'BEGIN { printf "%s: %.1f s\n", what, end - start }'
}

status() { "$gridfold" status --data lab/n1 --format json; }

await_fleet() {
  for ((tries = 0; tries < 100; tries++)); do
    if "$gridfold" sql --data lab/n1 --wait 2m 'SHOW TABLES' &>errors; then return; fi
    sleep 0.2
  done
  die "the fleet did not come up: $(cat errors)"
}

form_grid() {
  printf '[[node]]\ncount = %d\nlink_mb_s = 1\nrtt_ms = 2\ncpu_share = 0.05\n[[topology]]\nfile = "%s"\nhop_ms = 2\n' "$nodes" \
    "$root/../shared/data/topology/case118_branches.csv" >grid.toml
  quietly "$gridfold" lab up lab --scenario grid.toml
}
stop_grid() { if [[ -d $work/lab ]]; then "$gridfold" lab down "$work/lab" 2>/dev/null; fi; }

start_agent() {
  nice -n "$(($1 > 1 ? 5 : 0))" "$gridfold" agent --data "lab/n$1" 2>>"lab/n$1/agent.log" &
  echo $! >"lab/n$1/agent.pid"
  disown
}

# So that the machine, which stands for all the gateways, does not itself make them time out.
await_calm() { until (($(awk '$1 == "procs_running" { print $2 }' /proc/stat) <= 4)); do sleep 0.1; done; }

# A node's first run changes the cluster record, which costs every running node some milliseconds. One machine cannot
# bear that for all of them, so each has its first run before the others start.
enrol() {
  import_readings "$1"
  "$gridfold" join "$2" --data "lab/n$1" --name "n$1" --listen "$subnet.$(($1 / 250)).$(($1 % 250 + 1)):7421"
  timeout 3 "$gridfold" agent --data "lab/n$1" || true
}

# The founder is the only voter, so that it stays the coordinator, and goes before the others on the shared cores.
form_crowd() {
  local subnet=127.$((RANDOM % 200 + 20))
  import_readings 1
  quietly "$gridfold" init --data lab/n1 --name n1 --listen "$subnet.0.1:7421" >/dev/null
  start_agent 1
  await_fleet
  quietly "$gridfold" voters --data lab/n1 n1
  for ((node = 2; node <= nodes; node++)); do
    enrol "$node" "$(quietly "$gridfold" invite --data lab/n1)" 2>>joins.log &
    await_calm
  done
  wait
  kill "$(<lab/n1/agent.pid)" # Its peak is to be that of a fleet that returns.
  while [[ -e /proc/$(<lab/n1/agent.pid) ]]; do sleep 0.1; done
  for ((node = 1; node <= nodes; node++)); do
    start_agent "$node"
    ((node % 10 != 0)) || await_calm
  done
}
stop_crowd() { cat "$work"/lab/*/agent.pid | xargs kill -9; }

# ask NAME RUNS JOB...: the run with the median time.
ask() {
  for ((run = 0; run < $2; run++)); do
    quietly "$gridfold" "${@:3}" --data lab/n1 --wait 2m --no-cache --format csv --report report.json >answer.csv
    cat report.json
  done | jq -sr --arg name "$1" 'sort_by(.makespan_s) | .[length / 2 | floor] |
    "\($name): \(.makespan_s * 1000 | round) ms, \(.rows_scanned) rows, \(.network_bytes) bytes, \(.moved_mb) MB moved"'
}

megabytes() { awk -v field="$2:" '$1 == field { printf "%.1f MB", $2 * 1024 / 1e6 }' "/proc/$(<"lab/$1/agent.pid")/status"; }

# The counters of each of the node's connections: the peer, and the bytes above TCP in both directions.
connections() {
  ss -HOtinp state established | grep "pid=$(<"lab/$1/agent.pid")," |
    awk '{ bytes = 0; for (i = 1; i <= NF; i++) if (sub(/^bytes_(acked|received):/, "", $i)) bytes += $i; print $3 $4, bytes }'
}

describe_idle() {
  local seconds=10 coordinator ordinary
  coordinator=$(status | jq -r .coordinator)
  ordinary=$(status | jq -r '[.nodes[] | select(.voter | not)] | last | .name')
  connections "$ordinary" >before
  sleep "$seconds"
  connections "$ordinary" | awk -v seconds="$seconds" 'NR == FNR { before[$1] = $2; next } { bytes += $2 - before[$1] }
    END { printf "an ordinary node, idle: %d bytes a second", bytes / seconds }' before -
  echo ", $(megabytes "$ordinary" RssAnon) anonymous"
  echo "the coordinator: $(connections "$coordinator" | wc -l) connections, $(megabytes "$coordinator" VmRSS) resident," \
    "$(megabytes "$coordinator" VmHWM) at its peak"
}

await_probes() {
  local measured=-1 before=-2
  while ((measured > before)); do
    sleep 8
    before=$measured
    measured=$(status | jq '[.links[] | select(.mb_s)] | length')
  done
}

import_readings() {
  awk -v node="$1" 'BEGIN { srand(node); print "ts,meter,kw"
    for (i = 0; i < 960; i++) printf "%d,m%d-%d,%.3f\n", 1704067200 + 900 * int(i / 10), node, i % 10, 5 * rand() }' |
    quietly "$gridfold" import --data "lab/n$1" readings -
}

join_all() { "form_$shape" && await_fleet; }
restart_grid() { quietly "$gridfold" lab up lab && await_fleet; }

timed "$nodes nodes join" join_all
timed "their links are measured, within 16 s" await_probes
if [[ $shape == grid ]]; then for ((node = 1; node <= nodes; node++)); do import_readings "$node"; done; fi
describe_idle
ask "a sum" 5 sql 'SELECT count(*), sum(kw) FROM readings'
grep -q "^$((960 * nodes))," answer.csv || die "the count is wrong: $(cat answer.csv)"
ask "the load of each quarter hour" 5 sql 'SELECT ts, sum(kw) FROM readings GROUP BY ts'

if [[ $shape == grid ]]; then
  awk 'BEGIN { print "ts,volts"; for (i = 0; i < 2000000; i++) printf "%d,%.1f\n", 1704067200 + i, 220 + 20 * rand() }' |
    quietly "$gridfold" import --data lab/n2 voltages -
  heavy="SELECT $(printf 'sum(pow(volts / 230, 1.%d)), ' {11..29}) count(*) FROM voltages"
  ask "a heavy job on one node's data, unmoved" 1 sql "$heavy" --policy local
  ask "the same, by flow" 3 sql "$heavy"
  stop_grid
  timed "all restart at once, until a query has every node" restart_grid
  await_probes
  describe_idle
fi
