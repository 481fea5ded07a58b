#!/usr/bin/env bash
# Times a tiny query and a large result with curl, over the Unix socket, TCP on loopback, and TLS on loopback.
# Usage: tools/bench/api.sh
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

(($# == 0)) || show_help
start_work gridfold
export no_proxy='*' GRIDFOLD_DATA=node

awk 'BEGIN { print "ts,meter,kwh"
  for (m = 0; m < 1000; m++) for (t = 0; t < 2000; t++) printf "%d,m%d,%.3f\n", 1704067200 + 1800 * t, m, rand() }' >readings.csv
quietly "$gridfold" import readings readings.csv
quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=bench \
  -addext subjectAltName=IP:127.0.0.1 -keyout node/bench.key -out node/bench.crt

# median_ms COUNT URL CURL-OPTIONS...
median_ms() {
  for ((call = 0; call < $1; call++)); do printf 'url = "%s"\noutput = /dev/null\n' "$2"; done |
    curl -sSf -K - -H "Authorization: Bearer $GRIDFOLD_TOKEN" -w '%{time_total}\n' "${@:3}" | sort -g |
    awk '{ times[NR] = $1 } END { printf "%.2f ms", 1000 * times[int((NR + 1) / 2)] }'
}

# time_calls NAME URL CURL-OPTIONS...
time_calls() {
  local tiny="$2/v1/query?sql=SELECT+1" large="$2/v1/query?format=csv&sql=SELECT+*+FROM+readings"
  echo "| $1 | $(median_ms 501 "$tiny" "${@:3}") | $(median_ms 201 "$tiny" -H 'Connection: close' --no-sessionid "${@:3}")" \
    "| $(median_ms 5 "$large" "${@:3}") |"
}

# with_agent SETTINGS COMMAND...
with_agent() (
  printf '[api]\nlisten = "127.0.0.1:0"\n%b' "$1" >node/gridfold.toml
  "$gridfold" agent 2>agent.log &
  trap 'kill $!; wait' EXIT
  for ((tries = 0; tries < 100; tries++)); do grep -q 'is ready' agent.log || sleep 0.1; done
  quietly "$gridfold" api --format shell >access
  eval "$(cat access)"
  "${@:2}"
)

in_the_clear() {
  time_calls 'Unix socket' http://localhost --unix-socket node/agent.sock
  time_calls TCP "$GRIDFOLD_URL"
}
with_tls() { time_calls TLS "$GRIDFOLD_URL" --cacert node/bench.crt; }

echo '| | SELECT 1, connection kept | With a new connection | 2 million rows as CSV |'
with_agent '' in_the_clear
with_agent 'certificate = "bench.crt"\nkey = "bench.key"\n' with_tls
