#!/usr/bin/env bash
# How fast readings become durable rows, with gridfold on one core. It checks the rows and their sum each time.
# Usage: tools/bench/ingest.sh [--csv FILE] [PART...]
#   --csv FILE  a table that readings.sql has already written; by default it writes one of 20.1 M rows
#   csv         the whole table beside DuckDB, three times each, and the peak memory
#   formats     its first million rows in each other form of file
#   http        those rows as line protocol, in requests of 5,000 and of 1,000 lines, one at a time
#   mqtt        200,000 of them as JSON at QoS 1, beside a subscriber that stores nothing
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

csv='' parts=()
while (($# > 0)); do
  case $1 in
    --csv) csv=$(realpath -e -- "${2-}") && shift ;;
    csv | formats | http | mqtt) parts+=("$1") ;;
    *) show_help ;;
  esac
  shift
done
((${#parts[@]} > 0)) || parts=(csv formats http mqtt)
PATH=$PATH:/usr/sbin
cores=$(awk '/^Cpus_allowed_list:/ { print $2 }' /proc/self/status)
own_core=${cores##*[,-]} other_core=${cores%%[,-]*}
host=127.0.0.1 port=$((20000 + RANDOM % 10000))
rows=1000000 messages=200000 agent='' broker=''

duck() { duckdb -no-init -csv -noheader -cmd 'SET threads = 1' "$@"; }
now() { echo "${EPOCHREALTIME/./}"; }

# Prints the name $1, and the rate of $2 things called $3 since the microsecond $4.
rate_since() { printf '%-44s %9d %s a second\n' "$1" $(($2 * 1000000 / ($(now) - $4))) "$3"; }

await() {
  for _ in {1..6000}; do
    "$@" && return
    sleep 0.01
  done
  die "waited in vain for: $*"
}

stop() { if [[ -n ${!1} ]] && kill "${!1}"; then wait "${!1}" || true; fi && printf -v "$1" ''; }

# That the table has the first $1 rows of the sample.
check_rows() {
  local totals='SELECT count(*), CAST(round(sum(kw) * 1000) AS BIGINT) FROM'
  [[ $("$gridfold" sql --data node --format csv "$totals readings" 2>/dev/null | tail -n 1) == \
    $(duck -readonly sample.duckdb "$totals (FROM sample LIMIT $1)") ]] || die 'the stored rows differ from those sent'
}

write_sample() {
  [[ ! -f sample.duckdb ]] || return 0
  duck sample.duckdb "CREATE TABLE sample AS FROM read_csv('${csv//\'/\'\'}') LIMIT $rows;
    COPY sample TO 'rows.jsonl';
    COPY (SELECT concat('readings,feeder=', feeder, ',meter=', meter, ' kw=', kw, ',volts=', volts, ',pf=', pf, ',kwh=',
                        kwh, ' ', epoch_ns(ts)) FROM sample) TO 'rows.line' (HEADER false, QUOTE '')"
}

bench_csv() {
  local measured=(taskset -c "$own_core" time -a -f '%e %M' -o) ours theirs kib
  for _ in 1 2 3; do
    rm -rf node readings.duckdb
    quietly "${measured[@]}" ours "$gridfold" import --data node readings "$csv" --threads 1
    quietly "${measured[@]}" theirs duckdb -no-init -cmd 'SET threads = 1' readings.duckdb \
      "CREATE TABLE readings AS FROM read_csv('${csv//\'/\'\'}')"
  done
  local totals='SELECT count(*), CAST(round(sum(kw) * 1000) AS BIGINT) FROM readings'
  [[ $("$gridfold" sql --data node --format csv "$totals" 2>/dev/null | tail -n 1) == \
    $(duck -readonly readings.duckdb "$totals") ]] || die "the stored rows differ from DuckDB's"
  read -r ours kib < <(sort -n ours | sed -n 2p)
  read -r theirs _ < <(sort -n theirs | sed -n 2p)
  awk -v ours="$ours" -v theirs="$theirs" -v kib="$kib" 'BEGIN {
    printf "CSV: %.2f s in %.0f MB; DuckDB %.2f s; ratio %.2f\n", ours, kib * 1024 / 1e6, theirs, theirs / ours }'
}

# The file $2, under the name $1. It has four values a row, or else $3 in all.
time_import() {
  rm -rf node
  local start
  start=$(now)
  quietly taskset -c "$own_core" "$gridfold" import --data node readings "$2" --threads 1
  rate_since "$1" "${3:-$((4 * rows))}" values "$start"
  (($# > 2)) || check_rows $rows
}

bench_formats() {
  write_sample
  duck -readonly sample.duckdb "COPY sample TO 'rows.csv'; COPY sample TO 'quoted.csv' (FORCE_QUOTE *);
    COPY (FROM sample ORDER BY meter, ts) TO 'by_meter.csv';
    COPY (PIVOT (SELECT 'm' || rowid // 4800 AS meter, DATE '2024-01-01' + (rowid // 48 % 100)::INTEGER AS day, kw,
                        printf('%02d:%02d', rowid % 48 // 2, rowid % 2 * 30) AS slot FROM sample)
          ON slot USING first(kw) ORDER BY meter, day) TO 'wide.csv';
    COPY (SELECT rowid + 1, '', (kw * 1000)::INTEGER, (volts * 10)::INTEGER, (pf * 100)::INTEGER, kwh::INTEGER % 30000
          FROM sample) TO 'record.dat' (FORMAT csv, HEADER false, QUOTE '')"
  gzip -1k rows.csv
  printf '%s\n' station,relay,1999 4,4A,0D 1,kw,,,,0.001,0,0,0,1 2,volts,,,,0.1,0,0,0,1 3,pf,,,,0.01,0,0,0,1 \
    4,kwh,,,,1,0,0,0,1 50 1 "4000,$rows" 31/01/2024,00:00:00.000000 31/01/2024,00:00:00.000000 ASCII >record.cfg
  time_import 'CSV in order of time' rows.csv
  time_import 'CSV in order of meter' by_meter.csv
  time_import 'CSV with every cell quoted' quoted.csv
  time_import 'CSV, gzipped' rows.csv.gz
  time_import 'CSV with a column for each half hour' wide.csv $rows
  time_import 'JSON Lines' rows.jsonl
  time_import 'Line protocol' rows.line
  time_import 'COMTRADE, ASCII' record.cfg
}

# With the keys $1 in its one source.
start_agent() {
  mkdir -p node
  printf 'name = "bench"\n[source.readings]\n%b\n' "$1" >node/gridfold.toml
  taskset -c "$own_core" "$gridfold" agent --data node 2>agent.log &
  agent=$!
}

bench_http() {
  write_sample
  local lines file start
  for lines in 5000 1000; do
    rm -rf node request.*
    split -l $lines -a 3 rows.line request.
    for file in request.*; do
      printf 'next\nurl = "http://%s/write"\ndata-binary = "@%s"\nfail\nnoproxy = "*"\n' $host:$port "$file"
    done | tail -n +2 >requests
    start_agent "kind = 'influx'\nlisten = '$host:$port'"
    await curl -sf --noproxy '*' http://$host:$port/ping
    start=$(now)
    quietly taskset -c "$other_core" curl -sS --fail-early --config requests
    rate_since "HTTP, $lines lines a request" $((4 * rows)) values "$start"
    check_rows $rows
    stop agent
  done
}

has_subscribed() { grep -q "$1 1 readings" broker.log; }
has_stored() { "$gridfold" status --data node --format json 2>/dev/null | grep -Eq "\"readings\": ?$1\b"; }

# The messages wait at the broker, so that the publisher sets no pace. $1 may be in flight.
time_subscribers() {
  local count=$2 start file client=(-h "$host" -p "$port" -q 1 -t readings)
  local source="kind = 'mqtt'\nbroker = '$host:$port'\ntopic = 'readings'\nkey = ['meter', 'feeder']\ntz = 'UTC'"
  rm -rf node messages.*
  printf '%s\n' "listener $port $host" 'allow_anonymous true' 'log_type subscribe' 'max_queued_messages 0' \
    "max_inflight_messages $1" 'set_tcp_nodelay true' >broker.conf
  taskset -c "$other_core" mosquitto -c broker.conf 2>broker.log &
  # shellcheck disable=SC2034 # `stop` reads it by its name.
  broker=$!
  await mosquitto_sub "${client[@]}" -c -i idle -E 2>/dev/null
  start_agent "$source\nin_flight = $1"
  await has_subscribed gridfold-bench-readings
  stop agent
  head -n "$count" rows.jsonl | split -l 50000 - messages. # mosquitto_pub numbers its messages in 16 bits.
  for file in messages.*; do mosquitto_pub "${client[@]}" -l <"$file"; done

  start=$(now)
  taskset -c "$own_core" mosquitto_sub "${client[@]}" -c -i idle -C "$count" >/dev/null
  rate_since "mosquitto_sub, $1 in flight" "$count" messages "$start"
  start=$(now)
  start_agent "$source\nin_flight = $1\nflush_s = 0.5"
  until has_stored "$count"; do kill -0 "$agent" && sleep 0.05; done
  rate_since "MQTT, $1 in flight" "$count" messages "$start"
  check_rows "$count"
  stop agent
  stop broker
}

bench_mqtt() {
  write_sample
  time_subscribers 10000 $messages
  time_subscribers 20 $((messages / 10))
}

start_work gridfold
trap 'stop agent; stop broker; rm -rf "$work"' EXIT
if [[ -z $csv ]]; then
  duck -cmd 'SET VARIABLE days = 70' -f "$here/readings.sql" >/dev/null
  csv=$work/readings.csv
fi
for part in "${parts[@]}"; do "bench_$part"; done
