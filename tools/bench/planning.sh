#!/usr/bin/env bash
# Times flow's plan for 100,000 tasks on the 1,354 buses of the PEGASE grid, a gateway at each.
# Usage: tools/bench/planning.sh [BRANCHES]
#   BRANCHES  the grid, as a CSV file with the two buses of a branch on each line
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ ${1-} != -* ]] || show_help
branches=$(realpath -e -- "${1:-$root/../shared/data/topology/case1354pegase_branches.csv}")
start_work plan_time
ln -s "$branches" branches.csv
for links in '12.5' '{ log_uniform = [0.2, 5] }'; do
  cat >grid.toml <<END
[[node]]
count = 1354
speed_mb_s = { uniform = [0.25, 1.75] }
tasks = { uniform = [4, 148] }
link_mb_s = $links

[[topology]]
file = "branches.csv"
END
  echo "Links of $links MB/s. Target: under 1 s"
  "$root/build/plan_time" grid.toml
done
