#!/usr/bin/env bash
# The same work on gridfold, Dask, Spark, a DuckDB at each site, and one DuckDB that is sent the data: four sites and a
# centre in network namespaces, under the same shaped links and CPU caps. Needs root, and a folder with the peers in it:
#   micromamba create -p DIR -c conda-forge dask pyspark openjdk=17 python-duckdb pyarrow
# Usage: tools/bench/peers.sh DIR [--keep TABLES] [--runs N] [--work NAME] [CONTESTANT...]
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ -x ${1-}/bin/python ]] || show_help
peers=$(realpath "$1")
start_work gridfold

# A group for each node, under version 2 or version 1 of cgroups.
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then groups=/sys/fs/cgroup; else groups=/sys/fs/cgroup/cpu; fi
groups+=/gridfold-peers-$$
mkdir "$groups"
trap 'find "$groups" -depth -type d -delete; rm -rf "$work"' EXIT

# Nothing in there can reach another network, or outlive the race.
JAVA_HOME=$peers/lib/jvm PATH=$peers/bin:$PATH TZ=UTC OMP_NUM_THREADS=1 \
  unshare --net --mount --pid --fork --kill-child --mount-proc \
  python "$here/peers/race.py" --gridfold "$gridfold" --groups "$groups" "${@:2}"
