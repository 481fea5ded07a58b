#!/usr/bin/env bash
# What SQL sends between 8 equal lab nodes that hold the benchmark table dealt by meter, and how long a small query takes
# beside its round trips. Usage: tools/bench/wire.sh [CSV]      Without CSV, readings.sql writes the 70 days.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"
[[ ${1-} != -* ]] || show_help
csv=$(realpath "${1:-.}")
start_work gridfold
if (($# == 0)); then
  csv=readings.csv
  duckdb -cmd "SET VARIABLE days = 70" -f "$here/readings.sql"
fi

rtt_ms=40 # Between any two nodes.
printf "[[node]]\nname = \"n%s\"\nup_mb_s = 5\ndown_mb_s = 5\nrtt_ms = $((rtt_ms / 2))\n" {1..8} >scenario.toml
quietly "$gridfold" lab up lab --scenario scenario.toml
awk -F, 'NR == 1 { for (n = 1; n <= 8; n++) print > ("part" n); next } { print > ("part" (substr($2, 2) % 8 + 1)) }' "$csv"
for n in {1..8}; do
  quietly "$gridfold" import --data "lab/n$n" readings "part$n"
  rm "part$n"
done
awk 'BEGIN { print "meter,tariff"; for (m = 0; m < 200; m++) printf "m%04d,t%d\n", m, m % 3 }' >meters.csv
quietly "$gridfold" import --data lab/n1 meters meters.csv --reference

# Runs the query and options ${@:2} on the node $1, and prints its report.
ask() {
  quietly "$gridfold" sql --data "lab/$1" --no-cache --format csv --report report.json "${@:2}" >/dev/null
  cat report.json
}

compressed=$(zstd -3 -c "$csv" | wc -c)
echo "the CSV takes $compressed bytes under zstd -3"
declare -A queries=(
  [meter-daily]=$(named_query meter-daily)
  [ten-minute-means]=$(named_query ten-minute-means)
  [join]="SELECT tariff, ts::date, sum(kw) FROM readings JOIN meters USING (meter) GROUP BY ALL"
  [register]="SELECT meter, ts::date, delta(counter_agg(ts, kwh)) FROM readings WHERE ts < '2024-02-27' GROUP BY ALL")
for name in meter-daily ten-minute-means join register; do
  for policy in flow local; do
    ask n1 "${queries[$name]}" --policy $policy | jq -r --arg name "$name, $policy" --argjson csv "$compressed" \
      '"\($name): \(.network_bytes) bytes, 1/\($csv / .network_bytes | floor) of that, with \(.moved_mb) MB of input moved"'
  done
done

# The longest path is to the coordinator, on to a worker, and back: a round trip and a half, or one from the coordinator.
coordinator=$("$gridfold" status --data lab/n1 --format json | jq -r .coordinator)
small=$(named_query one-meter-week)
for node in "$coordinator" "$([[ $coordinator == n8 ]] && echo n7 || echo n8)"; do
  path_ms=$([[ $node == "$coordinator" ]] && echo $rtt_ms || echo $((rtt_ms * 3 / 2)))
  for _ in {1..21}; do
    start=${EPOCHREALTIME/./}
    ask "$node" "$small" >/dev/null
    echo $(((${EPOCHREALTIME/./} - start) / 1000))
  done | sort -n | awk -v node="$node" -v path="$path_ms" 'NR == 11 {
    printf "one-meter-week on %s: a median of %d ms, on a path of %d ms that allows %d\n", node, $1, path, 1.5 * path + 20 }'
done
