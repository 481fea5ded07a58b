#!/usr/bin/env bash
# Runs a lab under live collection, queries and faults, checks every answer, and fails unless the memory and the file
# descriptors of the two nodes that are never killed stay flat.
# Usage: tools/bench/soak.sh GRIDFOLD [MINUTES]
set -euo pipefail

gridfold=$(realpath "$1")
readonly span=$((${2:-20} * 60)) nodes=(1 2 3 4 5) series=100
readonly slack_kb=1000 slack_descriptors=4 # A job or a connection may be under way at any sample.

work=$(mktemp -d)
trap '"$gridfold" lab down "$work/lab" 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"
lab() { "$gridfold" lab "$1" lab "${@:2}" >>lab.log 2>&1 || { cat lab.log >&2 && exit 1; }; }

lab up --nodes ${#nodes[@]}
for node in "${nodes[@]}"; do
  printf '\n[source.feed]\nkind = "influx"\nlisten = "127.77.0.%s:8086"\n\n[table.live]\ncopies = 2\n' "$node" \
    >>"lab/n$node/gridfold.toml"
  lab kill "n$node"
  lab start "n$node"
done

declare -A acknowledged=()
victim='' tick=0 answers=0 refusals=0 faults=0

collect() {
  local node stamp=$((start + tick))
  for node in "${nodes[@]}"; do
    if seq -f "live,meter=n$node-%g kw=1.5 $stamp" $series |
      curl -sf --noproxy '*' --data-binary @- "http://127.77.0.$node:8086/write?precision=s"; then
      acknowledged[n$node]=$((${acknowledged[n$node]:-0} + series))
    fi
  done
}

# An answer must have exactly what every node acknowledged, and a refusal must be for a missing node.
ask() {
  local asker=n$((tick / 3 % 2 + 1)) node rows answered=0 status=0
  "$gridfold" sql --data "lab/$asker" --format csv --timeout 2s \
    'SELECT node, sum(n) FROM (SELECT node, meter, count(*) AS n FROM live GROUP BY 1, 2) AS m GROUP BY 1' \
    >answer.csv 2>error.txt || status=$?
  if ((status == 3)); then ((++refusals)) && return; fi
  ((status == 0)) || { cat error.txt >&2 && exit 1; }
  while IFS=, read -r node rows; do
    [[ $rows == "${acknowledged[$node]}" ]] || { echo "$node has $rows rows of ${acknowledged[$node]}" >&2 && exit 1; }
    ((++answered))
  done < <(tail -n +2 answer.csv)
  ((answered == ${#nodes[@]})) || { echo "an answer covers $answered nodes" >&2 && exit 1; }
  ((++answers))
}

# For 8 s of every 40, some node is cut off, or one of the last three is dead.
disturb() {
  if [[ -z $victim ]] && ((SECONDS / 40 > faults)); then
    if ((++faults % 2)); then harm=cut cure=heal victim=n$((RANDOM % 5 + 1)); else harm=kill cure=start victim=n$((RANDOM % 3 + 3)); fi
    lab "$harm" "$victim"
    cure_at=$((SECONDS + 8))
  elif [[ -n $victim ]] && ((SECONDS >= cure_at)); then
    lab "$cure" "$victim"
    victim=''
  fi
}

sample() {
  local node process descriptors
  for node in n1 n2; do
    process=/proc/$(<"lab/$node/agent.pid")
    descriptors=("$process"/fd/*)
    echo "$node $((SECONDS * 4 / span + 1)) $(awk '/^RssAnon/ { print $2 }' "$process/status") ${#descriptors[@]}"
  done >>samples.txt
}

# median NODE QUARTER FIELD
median() { grep "^$1 $2 " samples.txt | cut -d ' ' -f "$3" | sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

start=$(date +%s) SECONDS=0 RANDOM=1
for (( ; SECONDS < span; ++tick)); do
  sleep 1 &
  collect
  if ((tick % 3 == 2)); then ask; else sample; fi
  disturb
  wait
done

echo "$tick writes of $series readings a node, $faults faults, $answers right answers, $refusals refusals"
flat=$((answers > refusals))
for node in n1 n2; do
  for quarter in 1 2 3 4; do
    echo "$node, quarter $quarter: $(median $node $quarter 3) kB anonymous, $(median $node $quarter 4) descriptors"
  done
  (($(median $node 4 3) <= $(median $node 2 3) + slack_kb)) || flat=0
  (($(median $node 4 4) <= $(median $node 2 4) + slack_descriptors)) || flat=0
done
((flat))
