#!/usr/bin/env bash
# How many tasks that do nothing a lab of four real agents runs in a second, from the job's start to its answer.
# Usage: tools/bench/empty_tasks.sh
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

(($# == 0)) || show_help
start_work gridfold
quietly "$gridfold" lab up lab --nodes 4
for _ in 1 2 3 4 5; do
  quietly "$gridfold" run empty 10000 --data lab/n1 --format csv --report report.json >answer.csv
  [[ $(tail -n 1 answer.csv) == 40000 ]] || die "not every task ran exactly once"
  jq -r '"\(.tasks / .makespan_s | floor) tasks a second, \(.locality * 100 | floor)% local"' report.json
done | sort -n | sed -n '3s/$/, in the median of 5 jobs of 40,000; the target is 10000/p'
