#!/usr/bin/env bash
# Times gridfold beside DuckDB, whole command against whole command, on one core, and checks that their answers agree.
# Usage: tools/bench/run.sh [--days N] [--runs N] [--csv FILE] [QUERY...]
#   --days N    the table's length; 70 days are 20.1 M rows, and need 2 GB of disk
#   --runs N    timed runs of each query, after one that warms the page cache; 7 by default
#   --csv FILE  a table that readings.sql has already written
#   QUERY       names from queries.sql; by default all ten
set -euo pipefail
export LC_ALL=C

here=$(realpath "$(dirname "$0")")
root=$(realpath "$here/../..")
gridfold=$root/build/gridfold
days=70 runs=7 csv='' agent='' queries=()

die() {
  echo "tools/bench/run.sh: $*" >&2
  exit 1
}

query_named() { grep -A 1 -Fx -- "-- $1" "$here/queries.sql" | tail -n 1; }

# Runs a command with its output in the file $1, and prints the microseconds that it took.
timed() {
  local start=${EPOCHREALTIME/./}
  "${@:2}" >"$1" 2>errors || die "$2 failed: $(cat errors)"
  echo $((${EPOCHREALTIME/./} - start))
}

median() { printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"; }

# A line of the table: the name, gridfold's figure, DuckDB's, what to divide both by, and the unit.
row() {
  awk -v name="$1" -v ours="$2" -v theirs="$3" -v scale="$4" -v unit="$5" 'BEGIN {
    printf "%-18s %9.1f %-2s %9.1f %-2s %7.2f\n", name, ours / scale, unit, theirs / scale, unit, theirs / ours }'
}

duck() { duckdb -no-init -csv -cmd 'SET threads = 1' "$@"; }

# Alternates the gridfold command ${@:3} with DuckDB's query $2, so that both meet the same noise.
race() {
  local run ours=() theirs=()
  for ((run = 0; run <= runs; ++run)); do
    ours+=("$(timed ours.csv "$gridfold" "${@:3}" --data node --threads 1 --format csv --no-cache)")
    theirs+=("$(timed theirs.csv duck -readonly "$database" "$2")")
  done
  awk -v theirs=theirs.csv -f "$here/agree.awk" <ours.csv || die "the answers to $1 differ"
  row "$1" "$(median "${ours[@]:1}")" "$(median "${theirs[@]:1}")" 1000 ms
}

bench_readings() {
  local database=readings.duckdb ours theirs rows name
  ours=$(timed /dev/null "$gridfold" import --data node readings "$csv" --threads 1)
  theirs=$(timed /dev/null duck "$database" "CREATE TABLE readings AS FROM read_csv('${csv//\'/\'\'}')")
  rows=$(duck -readonly -noheader "$database" 'SELECT count(*) FROM readings')

  printf '%s rows; DuckDB %s; medians of %s runs on one core of %s\n\n' "$rows" "$(duckdb --version | cut -d ' ' -f 1)" \
    "$runs" "$(lscpu | sed -n 's/^Model name: *//p' | head -n 1)"
  printf '%-18s %12s %12s %7s\n' '' gridfold DuckDB ratio
  for name in "${queries[@]}"; do race "$name" "$(query_named "$name")" sql "$(query_named "$name")"; done
  row import "$ours" "$theirs" 1000000 s
  row 'bytes a row' "$(du -sb node | cut -f 1)" "$(stat -c %s "$database")" "$rows" B
}

bench_word_count() {
  local database=words.duckdb
  timed /dev/null "$gridfold" import --data node words words.txt --text >/dev/null
  duck "$database" "CREATE TABLE words AS FROM read_csv('words.txt', header = false, columns = {line: 'VARCHAR'})"
  race "word count $(($(stat -c %s words.txt) / 1000000)) MB" \
    "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM words) GROUP BY 1 ORDER BY 2 DESC, 1" \
    run wordcount words
}

# Of an agent that is the coordinator of a cluster of one.
bench_memory() {
  local tries=0
  timed /dev/null "$gridfold" init --data node --name bench --listen "127.0.0.1:$((20000 + RANDOM % 10000))" >/dev/null
  "$gridfold" agent --data node 2>agent.log &
  agent=$!
  until [[ -S node/agent.sock ]]; do
    ((++tries < 100)) || die "the agent did not start: $(cat agent.log)"
    sleep 0.1
  done
  timed /dev/null "$gridfold" sql --data node "$(query_named one-meter-week)" >/dev/null
  awk '{ mb[$1] = $2 * 1024 / 1e6 } END {
    printf "\nAn agent after one-meter-week: %.1f MB anonymous, %.1f MB resident\n", mb["RssAnon:"], mb["VmRSS:"] }' \
    "/proc/$agent/status"
}

clean_up() {
  if [[ -n $agent ]] && kill "$agent" 2>/dev/null; then wait "$agent" || true; fi
  rm -rf "$work"
}

while (($# > 0)); do
  case $1 in
    --days) days=${2-} && shift ;;
    --runs) runs=${2-} && shift ;;
    --csv)
      csv=$(realpath -e -- "${2-}")
      shift
      ;;
    -h | --help) exec sed -n '2,/^set /s/^# //p' "$0" ;;
    *)
      query_named "$1" >/dev/null || die "queries.sql has no query $1; see --help"
      queries+=("$1")
      ;;
  esac
  shift || true
done
[[ $days =~ ^[1-9][0-9]*$ && $runs =~ ^[1-9][0-9]*$ ]] || die "--days and --runs each take a count"
((${#queries[@]} > 0)) || mapfile -t queries < <(sed -n 's/^-- \([a-z-]*\)$/\1/p' "$here/queries.sql")
command -v duckdb >/dev/null || die "DuckDB's command line must be on PATH; conda-forge has it as duckdb-cli"

"$root/tools/setup.sh"
"$root/tools/build.sh" native gridfold
work=$(mktemp -d "$root/build/bench.XXXXXX") # Not in /tmp, which may be memory.
trap clean_up EXIT
cd "$work"

echo "Writing and importing the tables" >&2
if [[ -z $csv ]]; then
  duckdb -no-init -cmd "SET VARIABLE days = $days" -f "$here/readings.sql" >/dev/null
  csv=$work/readings.csv
fi
duckdb -no-init -cmd "SET VARIABLE lines = $((days * 30000))" -f "$here/words.sql" >/dev/null

# One core for all that follows, so that no helper thread of either program runs for free.
cores=$(awk '/^Cpus_allowed_list:/ { print $2 }' /proc/self/status)
taskset -pc "${cores##*[,-]}" $$ >/dev/null
bench_readings
bench_word_count
taskset -pc "$cores" $$ >/dev/null
bench_memory
