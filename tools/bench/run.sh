#!/usr/bin/env bash
# Times gridfold beside DuckDB, whole command against whole command, and checks that their answers agree.
# Usage: tools/bench/run.sh [--work DIR] [--shared DIR] [--days N] [--runs N] [PART...]
#   --work DIR    keep the tables in DIR, and make only what it lacks; DIR/TABLE/node is gridfold's store
#   --shared DIR  the public data, with meters/lcl_2013 and text/moby_dick.txt; by default ../shared/data
#   --days N      the length of a new table of readings; 70 days are 20.1 M rows. All tables need 4 GB of disk
#   --runs N      timed runs of each query, after one that warms the page cache; 5 by default
#   PART          by default all: ten others fresh many_meters phasors london threads words size agent
#                 SUITE:QUERY, such as ten:total, is one query of the first six
# The variable GRIDFOLD names a binary to use in place of building one.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"

shared=$root/../shared/data kept='' days=70 runs=5 agent='' parts=()
cores=$(awk '/^Cpus_allowed_list:/ { print $2 }' /proc/self/status)
text_bytes=492000000

suite_file() { if [[ $1 == ten ]]; then echo "$here/queries.sql"; else echo "$here/suites/$1.sql"; fi; }
names_in() { sed -n 's/^-- \([a-z-]*\)$/\1/p' "$(suite_file "$1")"; }
query_in() { grep -A 1 -Fx -- "-- $2" "$(suite_file "$1")" | tail -n 1; }
table_of() { case $1 in ten | others | fresh) echo readings ;; *) echo "$1" ;; esac }

# Keeps the script, and all that it starts, to one core or to all, so that no helper thread runs for free.
use_cores() { taskset -pc "$(if (($1 == 1)); then echo "${cores##*[,-]}"; else echo "$cores"; fi)" $$ >/dev/null; }

# Runs a command with its output in the file $1, and prints the microseconds that it took.
timed() {
  local start=${EPOCHREALTIME/./}
  quietly "${@:2}" >"$1"
  echo $((${EPOCHREALTIME/./} - start))
}

median() { printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"; }

median_time() {
  local run times=()
  for ((run = 0; run < runs; ++run)); do times+=("$(timed "$@")"); done
  median "${times[@]}"
}

heading() { printf '\n%-18s %12s %12s %7s\n' "$1" "${2-gridfold}" "${3-DuckDB}" ratio; }

# A line of a table: the name, two figures, what to divide both by, and the unit. The ratio goes to the file `ratios`.
row() {
  awk -v name="$1" -v ours="$2" -v theirs="$3" -v scale="$4" -v unit="$5" 'BEGIN {
    printf "%-18s %9.2f %-2s %9.2f %-2s %7.2f\n", name, ours / scale, unit, theirs / scale, unit, theirs / ours
    print theirs / ours >> "ratios" }'
}

write_input() {
  case $1 in
    london)
      cp "$shared"/meters/lcl_2013/*.csv .
      ;;
    words)
      sed '1s/^\xEF\xBB\xBF//; s/\r$//' "$shared/text/moby_dick.txt" >book
      : >words.txt
      while (($(stat -c %s words.txt) < text_bytes)); do cat book >>words.txt; done
      ;;
    *) duckdb -no-init -cmd "SET VARIABLE days = $days" -f "$here/$1.sql" >/dev/null ;;
  esac
}

import_into_gridfold() {
  local input=("$1.csv")
  [[ $1 != london ]] || input=(MAC*.csv)
  [[ $1 != words ]] || input=(words.txt --text)
  "$gridfold" import --data node.new "$1" "${input[@]}" --threads 1 && mv node.new node
}

import_into_duckdb() {
  local rows="FROM '$1.csv'"
  [[ $1 != london ]] || rows="SELECT #1 AS lclid, strptime(#2, ['%Y-%m-%d %H:%M:%S', '%m/%d/%Y %H:%M']) AS ts,
    #3::DOUBLE AS energy_kwh_hh FROM read_csv('MAC*.csv', all_varchar = true)"
  [[ $1 != words ]] || rows="FROM read_csv('words.txt', header = false, auto_detect = false, delim = '\t', quote = '',
    columns = {line: 'VARCHAR'})"
  duckdb -no-init new.duckdb "SET threads = 1; CREATE TABLE $1 AS $rows" && mv new.duckdb table.duckdb
}

# Goes to the folder of table $1, and makes what it lacks.
enter_table() {
  local program took
  mkdir -p "${kept:-$work}/$1"
  cd "${kept:-$work}/$1"
  rm -rf ratios node.new new.duckdb*
  [[ -e written ]] || { write_input "$1" && touch written; }
  for program in gridfold:node duckdb:table.duckdb; do
    [[ ! -e ${program#*:} ]] || continue
    took=$(timed /dev/null "import_into_${program%:*}" "$1")
    printf '\n%s imported %s in %d ms\n' "${program%:*}" "$1" $((took / 1000))
  done
}

time_gridfold() { timed ours.csv "$gridfold" "${@:2}" --data node --threads "$1" --format csv --no-cache; }

# Alternates the gridfold command ${@:4} with DuckDB's query $3, on $2 threads, so that both meet the same noise.
race() {
  local run ours=() theirs=()
  for ((run = 0; run <= runs; ++run)); do
    ours+=("$(time_gridfold "$2" "${@:4}")")
    theirs+=("$(timed theirs.csv duckdb -no-init -csv -nullvalue '' -readonly table.duckdb "SET threads = $2; $3")")
  done
  awk -v theirs=theirs.csv -f "$here/agree.awk" <ours.csv || die "the answers to $1 differ"
  row "$1" "$(median "${ours[@]:1}")" "$(median "${theirs[@]:1}")" 1000 ms
}

# The queries ${@:2} of the suite $1.
bench_suite() {
  local name
  use_cores 1
  enter_table "$(table_of "$1")"
  heading "$1"
  for name in "${@:2}"; do race "$name" 1 "$(query_in "$1" "$name")" sql "$(query_in "$1" "$name")"; done
  awk '{ logs += log($1) } END { printf "%-44s %7.2f\n", "geometric mean", exp(logs / NR) }' ratios
}

# Prints the median times of the query $1 on two threads and on one.
time_on_two_and_one() {
  local run two=() one=()
  for ((run = 0; run <= runs; ++run)); do
    two+=("$(time_gridfold 2 sql "$1")")
    one+=("$(time_gridfold 1 sql "$1")")
  done
  echo "$(median "${two[@]:1}") $(median "${one[@]:1}")"
}

bench_threads() {
  local name two one sum_two=0 sum_one=0
  enter_table readings
  heading threads two one
  for name in $(names_in ten); do
    read -r two one < <(time_on_two_and_one "$(query_in ten "$name")")
    row "$name" "$two" "$one" 1000 ms
    ((sum_two += two, sum_one += one))
  done
  row 'all ten' "$sum_two" "$sum_one" 1000 ms
  read -r two one < <(time_on_two_and_one "SELECT count(*) FROM readings WHERE ts < '2000-01-01'")
  row 'reading no row' "$two" "$one" 1000 ms
  row 'all ten, less that' $((sum_two - 10 * two)) $((sum_one - 10 * one)) 1000 ms
}

bench_words() {
  enter_table words
  heading 'two threads'
  race "words, $(($(stat -c %s words.txt) / 1000000)) MB" 2 "SELECT word, count(*) FROM
    (SELECT unnest(string_split(line, ' ')) AS word FROM words) WHERE word <> '' GROUP BY 1 ORDER BY 2 DESC, 1" \
    run wordcount words
}

bench_size() {
  local table rows
  for table in readings many_meters phasors; do
    enter_table "$table"
    [[ $table != readings ]] || heading 'bytes a row'
    rows=$(duckdb -no-init -csv -noheader -readonly table.duckdb "SELECT count(*) FROM $table")
    row "$table" "$(du -sb node | cut -f 1)" "$(stat -c %s table.duckdb)" "$rows" B
  done
}

# The memory and the cache of an agent that is the coordinator of a cluster of one.
bench_agent() {
  local tries=0 name query cached fresh first
  enter_table readings
  cp -r node "$work/member"
  cd "$work"
  quietly "$gridfold" init --data member --name bench --listen "127.0.0.1:$((20000 + RANDOM % 10000))" >/dev/null
  "$gridfold" agent --data member 2>agent.log &
  agent=$!
  until [[ -S member/agent.sock ]]; do
    ((++tries < 100)) || die "the agent did not start: $(cat agent.log)"
    sleep 0.1
  done
  quietly "$gridfold" sql --data member "$(query_in ten one-meter-week)" >/dev/null
  sleep 1
  awk '{ mb[$1] = $2 * 1024 / 1e6 } END {
    printf "\nAn agent after one-meter-week: %.1f MB anonymous, %.1f MB resident\n", mb["RssAnon:"], mb["VmRSS:"] }' \
    "/proc/$agent/status"

  printf '\n%-18s %12s %12s %12s %7s\n' 'one thread' --no-cache first repeated cached
  for name in $(names_in ten); do
    query=("$gridfold" sql --data member --threads 1 --format csv "$(query_in ten "$name")")
    fresh=$(median_time fresh.csv "${query[@]}" --no-cache)
    first=$(timed ours.csv "${query[@]}")
    cached=$(median_time ours.csv "${query[@]}")
    awk -v theirs=fresh.csv -f "$here/agree.awk" <ours.csv || die "the cached answer to $name differs"
    printf '%-18s %9d ms %9d ms %9d ms %7s\n' "$name" $((fresh / 1000)) $((first / 1000)) $((cached / 1000)) \
      "$(sed -n 's/.* \([0-9]*%\) cached.*/\1/p' errors)"
  done
  stop_agent
}

stop_agent() {
  if [[ -n $agent ]] && kill "$agent" 2>/dev/null; then wait "$agent" || true; fi
  agent=''
}

while (($# > 0)); do
  case $1 in
    --work) kept=$(realpath -m -- "${2-}") && shift ;;
    --shared) shared=$(realpath -m -- "${2-}") && shift ;;
    --days) days=${2-} && shift ;;
    --runs) runs=${2-} && shift ;;
    -h | --help) show_help ;;
    threads | words | size | agent) parts+=("$1") ;;
    *)
      [[ -f $(suite_file "${1%:*}") ]] || die "there is no part $1; see --help"
      [[ $1 != *:* ]] || query_in "${1%:*}" "${1#*:}" >/dev/null || die "${1%:*} has no query ${1#*:}"
      parts+=("$1")
      ;;
  esac
  shift || true
done
[[ $days =~ ^[1-9][0-9]*$ && $runs =~ ^[1-9][0-9]*$ ]] || die "--days and --runs each take a count"
((${#parts[@]} > 0)) || parts=(ten others fresh many_meters phasors london threads words size agent)
command -v duckdb >/dev/null || die "DuckDB's command line must be on PATH; conda-forge has it as duckdb-cli"

start_work gridfold
trap 'stop_agent; rm -rf "$work"' EXIT
printf 'DuckDB %s; medians of %s runs on %s\n' "$(duckdb --version | cut -d ' ' -f 1)" "$runs" \
  "$(lscpu | sed -n 's/^Model name: *//p' | head -n 1)"
for part in "${parts[@]}"; do
  use_cores 2
  if [[ ${part%:*} =~ ^(london|words)$ && ! -d $shared ]]; then
    printf '\n%s is skipped: it needs the public data, which --shared names\n' "$part"
    continue
  fi
  # shellcheck disable=SC2046 # Names have no spaces.
  case $part in
    threads | words | size | agent) "bench_$part" ;;
    *:*) bench_suite "${part%:*}" "${part#*:}" ;;
    *) bench_suite "$part" $(names_in "$part") ;;
  esac
done
