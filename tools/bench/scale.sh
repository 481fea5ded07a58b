#!/usr/bin/env bash
# How time and peak memory grow with the rows, in one process with one thread and the default memory cap.
# Usage: tools/bench/scale.sh [CSV]     The benchmark queries on the benchmark table, and on its first tenth.
#        tools/bench/scale.sh --unique  Groups a store of 640 MB by a unique key, and checks the answer.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"
[[ ${1-} != -* || $1 == --unique ]] || show_help
csv=$(realpath -m -- "${1:-.}")
start_work gridfold

# Runs the query $2 on the folder $1, and prints its microseconds and peak kB. The answer is left in `answer`.
cost_of() {
  local start=${EPOCHREALTIME/./}
  quietly /usr/bin/time -o peak -f %M "$gridfold" sql --data "$1" --threads 1 --no-cache --format csv "$2" >answer
  echo "$((${EPOCHREALTIME/./} - start)) $(<peak)"
}

if [[ ${1-} == --unique ]]; then
  rows=11500000
  duckdb -csv "SELECT 1700000000 + i // 100 AS ts, 'm' || i % 100 AS meter, i AS id, random() AS a, random() AS b,
    random() AS c, random() AS d, random() AS e, random() AS f, random() AS g, random() AS h FROM range($rows) AS r(i)" |
    quietly "$gridfold" import --data wide readings - --key meter
  read -r micros peak < <(cost_of wide "SELECT count(*), max(n), sum(id), count_if(total BETWEEN 0 AND 8) FROM
    (SELECT id, count(*) AS n, sum(a + b + c + d + e + f + g + h) AS total FROM readings GROUP BY id)")
  [[ $(tail -n 1 answer) == "$rows,1,$((rows * (rows - 1) / 2)),$rows" ]] || die "a wrong answer: $(<answer)"
  echo "$rows groups of a store of $(du -s --block-size=MB wide | cut -f1): $((micros / 1000)) ms, $((peak * 1024 / 1000000)) MB"
  exit
fi

if (($# == 0)); then
  csv=readings.csv
  duckdb -cmd "SET VARIABLE days = 70" -f "$here/readings.sql"
fi
head -n $(($(wc -l <"$csv") / 10)) "$csv" | quietly "$gridfold" import --data tenth readings -
quietly "$gridfold" import --data whole readings "$csv"
sed -n 's/^-- \([a-z-]*\)$/\1/p' "$here/queries.sql" | while read -r name; do
  for store in tenth whole; do
    for _ in 1 2 3; do cost_of "$store" "$(named_query "$name")"; done | sort -n | sed -n 2p
  done | xargs | awk -v name="$name" '{
    printf "%s: %.0f ms, then %.0f ms, %.1f times; %.0f MB, then %.0f MB\n", name, $1 / 1e3, $3 / 1e3, $3 / $1, $2 * 1.024e-3, $4 * 1.024e-3 }'
done
