#!/usr/bin/env bash
# What a flush costs the disk: ten one-second readings from each of 100 series, through a running agent.
# The bytes are those that the kernel counts as sent to the disk, so SQLite's log and sealing are included.
# Usage: tools/bench/flushes.sh
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

(($# == 0)) || show_help
start_work gridfold
flushes=500
second=0

# Appends $1 seconds of readings: voltages with two decimals, and noise of 20 V.
import_seconds() {
  awk -v first=$second -v count="$1" 'BEGIN {
    srand(first); print "ts,meter,volts"
    for (s = first; s < first + count; s++) {
      ts = sprintf("2024-01-%02dT%02d:%02d:%02dZ", 1 + s / 86400, s / 3600 % 24, s / 60 % 60, s % 60)
      for (m = 0; m < 100; m++) printf "%s,meter-%03d,%.2f\n", ts, m, 220 + 20 * rand()
    }
  }' | quietly "$gridfold" import --data node readings - --key meter
  second=$((second + $1))
}

written() { awk '$1 == "write_bytes:" { print $2 }' "/proc/$agent/io"; }
cpu_ms() { awk -v hz="$(getconf CLK_TCK)" '{ print int(($14 + $15) * 1000 / hz) }' "/proc/$agent/stat"; }

measure() {
  local rows=$((second * 100)) bytes ms
  bytes=$(written) ms=$(cpu_ms)
  for ((i = 0; i < flushes; i++)); do import_seconds 10; done
  echo "from $rows rows: $((($(written) - bytes) / flushes)) bytes and $((($(cpu_ms) - ms) * 1000 / flushes)) us of CPU a flush"
}

"$gridfold" agent --data node 2>agent.log &
agent=$!
trap 'kill $agent; wait $agent; rm -rf "$work"' EXIT
until grep -q ready agent.log; do kill -0 $agent && sleep 0.1; done

measure
import_seconds 200000
measure
sleep 35 # The kernel writes back what the last flush left in SQLite's shared memory.
bytes=$(written)
sleep 60
echo "an idle minute: $(($(written) - bytes)) bytes"
