#!/bin/bash
# Peak memory of jobs whose results are many times the default cap, on one node and on a lab of three.
# Each answer's checksum is compared with DuckDB's. Usage: memory.sh [DAYS], of the benchmark table; 70 by default.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"
[[ ${1-} != -* ]] || show_help
start_work gridfold

duckdb -cmd "SET VARIABLE days = ${1:-70}" -f "$here/readings.sql"
duckdb oracle.db "CREATE TABLE readings AS FROM 'readings.csv'; CREATE TABLE words AS
  SELECT meter || '-' || epoch(ts)::BIGINT AS word FROM readings; COPY words TO 'words.txt' (HEADER false)"

# Without decimals and times, which the two print differently.
declare -A queries=(
  [group-by]="SELECT meter, epoch(ts)::BIGINT, count(*), (sum(kw) * 1000)::BIGINT FROM readings GROUP BY meter, ts ORDER BY meter, ts"
  [order-by]="SELECT meter, (kw * 1000)::BIGINT FROM readings ORDER BY kw DESC, meter, ts"
  [select]="SELECT meter, (kwh * 1000)::BIGINT FROM readings ORDER BY meter, ts"
  [wordcount]="SELECT word, count(*) FROM words GROUP BY 1 ORDER BY 2 DESC, 1")

# Runs the job $1 from the folder $2, checks its answer, and leaves its seconds and peak kB in `cost`.
run_job() {
  local job=(sql "${queries[$1]}")
  [[ $1 != wordcount ]] || job=(run wordcount words)
  [[ -f $1.sum ]] || duckdb oracle.db -csv -noheader "${queries[$1]}" | cksum >"$1.sum"
  /usr/bin/time -o cost -f '%e %M' "$gridfold" "${job[@]}" --data "$2" --format csv | tail -n +2 | cksum | cmp -s - "$1.sum" ||
    die "$1 gave a wrong answer"
}

quietly "$gridfold" import --data alone readings readings.csv
quietly "$gridfold" import --data alone words words.txt --text
for job in group-by order-by select wordcount; do
  run_job "$job" alone
  awk -v job="$job" '{ printf "%s, one process: %s s, %.0f MB\n", job, $1, $2 * 1.024e-3 }' cost
done

quietly "$gridfold" lab up lab --nodes 3
split -n l/3 -a 1 --numeric-suffixes=1 words.txt words
for n in 1 2 3; do
  awk -F, -v n="$n" 'NR == 1 || substr($2, 2) % 3 == n - 1' readings.csv >part.csv
  quietly "$gridfold" import --data "lab/n$n" readings part.csv
  quietly "$gridfold" import --data "lab/n$n" words "words$n" --text
done
for job in group-by order-by select wordcount; do
  for n in 1 2 3; do echo 5 >"/proc/$(cat "lab/n$n/agent.pid")/clear_refs"; done # Forgets the peak so far.
  run_job "$job" lab/n1
  printf '%s, three nodes: %s s' "$job" "$(cut -d' ' -f1 cost)"
  for n in 1 2 3; do
    awk -v n="$n" '/VmHWM/ { printf ", n%d %.0f MB", n, $2 * 1.024e-3 }' "/proc/$(cat "lab/n$n/agent.pid")/status"
  done
  echo
done
