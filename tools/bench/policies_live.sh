#!/usr/bin/env bash
# Counts words in labs of real agents under every policy, and prints each time beside the bound and the simulator's.
# Usage: tools/bench/policies_live.sh [--runs N] [--policy P]... [FLEET...]
#   --runs N    runs of each policy, of which the median counts; 3 by default
#   --policy P  only this policy beside local, hadoop and flow; by default all
#   FLEET       tier10, tier1, tier0.1 (the four nodes of R. Zou's thesis) or mixed (12 nodes); by default all
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

runs=3 policies=() fleets=()
core=0.03         # The CPU share that stands for one core, so that a whole lab needs less than half of a real one.
split_lines=20700 # Lines of words.sql that fill just under one split of 1 MB.

# A line for each node: name, threads, speed of a thread in cores, splits, uplink, downlink and round trip in ms. Links
# are in units of one core's speed, which keeps the ratio of task time to transfer time whatever the machine.
nodes_of() {
  case $1 in
    # A third of the thesis's splits. Its tasks of 1 MB took 4.8 s, and its links lay from 0.2 to 5 times the tier.
    tier*) awk -v tier="${1#tier}" '{ rate = $4 * tier * 4.8; print $1, $2, 1, $3, rate, rate, 1 }' <<<'n1 2 37 1.7
n2 3 36 5
n3 1 42 0.58
n4 1 43 0.2' ;;
    # The links and speeds of scenarios/mixed.toml and a quarter of its tasks, drawn by a fixed generator.
    mixed) awk 'function draw() { return (state = state * 48271 % 2147483647) / 2147483647 } BEGIN {
      state = 2013; draw()
      for (n = 1; n <= 12; ++n) {
        speed = 0.25 + 1.5 * draw()
        print "n" n, 1, speed, 1 + int(25 * draw()), n <= 4 ? "12.5 12.5 1" : n <= 10 ? "0.6 2.5 2" : "0.03 0.03 5"
      } }' ;;
  esac
}

start_lab() {
  local name splits
  awk -v core=$core -v mb_s="$1" '{
    printf "[[node]]\nname = \"%s\"\nthreads = %d\ncpu_share = %f\n", $1, $2, $2 * $3 * core
    printf "up_mb_s = %f\ndown_mb_s = %f\nrtt_ms = %d\n", $5 * mb_s, $6 * mb_s, $7 }' nodes >lab.toml
  quietly "$gridfold" lab up lab --scenario lab.toml
  while read -r name _ _ splits _; do
    head -n $((splits * split_lines)) words.txt >part.txt
    quietly "$gridfold" import --data "lab/$name" words part.txt --text >/dev/null
  done <nodes
}

# Every node must have been measured both ways, as in a fleet that has been up for a minute.
await_links() {
  local tries=0
  until "$gridfold" status --data lab/n1 --format json | jq -e '(.nodes | length) as $n | [.links[] | select(.mb_s)] |
      length >= if $n <= 8 then $n * ($n - 1) else 56 + 8 * ($n - 8) end' >/dev/null; do
    ((++tries < 180)) || die "the lab's links were not measured in time"
    sleep 1
  done
}

count_words() { quietly "$gridfold" run wordcount words --data lab/n1 --format csv --policy "$1" --report "$2.json" >"$2.csv"; }

# The lab as a scenario: its links, the data that local.json found, and the speeds that held in run.json.
scenario_of_run() {
  jq -rn --slurpfile held local.json --slurpfile run run.json --rawfile lab lab.toml '
    def node($report; $name): $report[0].nodes[] | select(.name == $name);
    $lab | split("[[node]]")[1:][] | capture("name = \"(?<name>[^\"]*)").name as $name |
    node($held; $name) as $own | (node($run; $name) | if .busy_s > 0 then . else $own end) as $timed |
    "[[node]]\(.)speed_mb_s = \($timed.input_bytes / 1e6 / $timed.busy_s)\ntasks = \($own.tasks_held)",
    "task_mb = \($own.input_bytes / 1e6 / $own.tasks_held)",
    "partial_mb = \($held[0].network_bytes / 1e6 / ($held[0].nodes | length - 1) | [., 0.004] | min)"' >run.toml
}

# Adds a line to the file `runs`.
measure() {
  count_words "$1" run
  cmp -s run.csv local.csv || die "$1 changed the answer"
  scenario_of_run
  quietly "$gridfold" sim run.toml --policy "$1" --seeds 5 --format json >sim.json
  jq -c --slurpfile sim sim.json '{policy, locality, time: .makespan_s, bound: $sim[0].bound_s,
    over: (.makespan_s / $sim[0].bound_s), simulated: $sim[0].makespan_s}' run.json >>runs
}

# Each column is a median of its own. Speeds drift between runs, so policies are compared by their times over the bound.
print_table() {
  local format='%-16s %7s %8s %11s %6s %6s %9s %10s\n'
  # shellcheck disable=SC2059 # The head and the rows share it.
  printf "\n$format" "$1" time_s bound_s over_bound least most locality sim_error
  jq -rs 'def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
    def fixed: . * 100 | round / 100;
    group_by(.policy) | sort_by(map(.over) | median)[] | [.[0].policy,
      (map(.time), map(.bound), map(.over) | median | fixed), (map(.over) | min, max | fixed),
      (map(.locality) | median | fixed), "\(map(.simulated / .time) | median * 100 - 100 | round)%"] | @tsv' runs |
    awk -v format="$format" '{ printf format, $1, $2, $3, $4, $5, $6, $7, $8 }'
  echo "targets: flow at most 1.15 over the bound and not behind local or hadoop; sim_error within 15%"
}

while (($# > 0)); do
  case $1 in
    --runs) runs=${2-} && shift ;;
    --policy) policies+=("${2-}") && shift ;;
    -h | --help) show_help ;;
    tier10 | tier1 | tier0.1 | mixed) fleets+=("$1") ;;
    *) die "there is no fleet $1; see --help" ;;
  esac
  shift || true
done
[[ $runs =~ ^[1-9][0-9]*$ ]] || die "--runs takes a count"
((${#fleets[@]} > 0)) || fleets=(tier10 tier1 tier0.1 mixed)
((${#policies[@]} > 0)) || policies=("${classic_policies[@]}")
mapfile -t policies < <(printf '%s\n' flow local hadoop "${policies[@]}" | awk '!seen[$0]++')
hash duckdb jq || die "duckdb and jq must be on PATH"

start_work gridfold
# A small vocabulary keeps the partials as slight beside the input as the thesis's were.
duckdb -no-init -cmd "SET VARIABLE lines = $((43 * split_lines)); SET VARIABLE vocabulary = 1000" -f "$here/words.sql" >/dev/null
echo 'n1 1 1 12 1000 1000 0' >nodes
start_lab 1
count_words local local
core_mb_s=$(jq '.nodes[0] | .input_bytes / 1e6 / .busy_s' local.json)
stop_lab

for fleet in "${fleets[@]}"; do
  nodes_of "$fleet" >nodes
  start_lab "$core_mb_s"
  await_links
  count_words local local
  : >runs
  for ((run = 0; run < runs; ++run)); do
    for policy in "${policies[@]}"; do measure "$policy"; done
  done
  print_table "$fleet"
  stop_lab
done
