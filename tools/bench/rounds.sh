#!/usr/bin/env bash
# What a round costs beyond its messages' flight: conjugate gradient on a chain of 300 unknowns, whose rows are on a lab
# of four nodes. Then harmonics under `flow` and `local`, with all waveforms on the one slow node of eight.
# Usage: tools/bench/rounds.sh [round] [harmonics]
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

median_of_three() { for _ in 1 2 3; do "$@"; done | sort -g | sed -n 2p; }

# Runs a job at the node $1, and prints the figure $2 of its report.
figure() {
  quietly "$gridfold" run "${@:3}" --data "lab/$1" --format csv --report report.json >answer.csv
  jq -r "$2" report.json
}

round() {
  for rtt_ms in 0 5; do
    for node in 1 2 3 4; do printf '[[node]]\nname = "n%s"\nrtt_ms = %s\n' $node $rtt_ms; done >fleet.toml
    quietly "$gridfold" lab up lab --scenario fleet.toml
    for node in 1 2 3 4; do
      awk -v node=$node 'BEGIN { print "ts,i,j,a,b"
        for (i = node - 1; i < 300; i += 4) for (j = i - 1; j <= i + 1; j++)
          if (j >= 0 && j < 300) print "2024-01-01," i "," j "," (i == j ? "2," i % 7 : "-1,0") }' >rows.csv
      quietly "$gridfold" import chain rows.csv --key i,j --data lab/n$node
    done
    # Offer, Start and Partial each cross one path, where the owner is not the coordinator.
    owner=$("$gridfold" status --data lab/n1 --format json | jq -r 'if .coordinator == "n4" then "n3" else "n4" end')
    printf 'A round takes %.2f ms, of which %s ms are in flight\n' \
      "$(median_of_three figure "$owner" '.makespan_s / .rounds * 1000' cg chain)" $((3 * rtt_ms))
    stop_lab
  done
}

harmonics() {
  for node in 1 2 3 4 5 6 7 8; do
    printf '[[node]]\nname = "n%s"\nrtt_ms = 2\nup_mb_s = 12.5\ndown_mb_s = 12.5\n' $node
    if ((node == 8)); then echo 'cpu_share = 0.02'; else echo 'cpu_share = 0.1'; fi
  done >fleet.toml
  quietly "$gridfold" lab up lab --scenario fleet.toml
  duckdb -c "COPY (SELECT 1700000000000000000 + i * 156250 AS ts, 'r1' AS relay,
    round(325 * sin(i * pi() / 64) + 16 * sin(i * pi() * 5 / 64) + hash(i) % 100 / 100, 1) AS va,
    round(325 * sin(i * pi() / 64 + 2.1) + 9 * sin(i * pi() * 7 / 64) + hash(i + 1) % 100 / 100, 1) AS vb
    FROM range(6400 * 600) samples(i)) TO 'waves.csv'"
  quietly "$gridfold" import waves waves.csv --key relay --data lab/n8
  for policy in local flow; do
    printf 'Harmonics under %s take %.2f s\n' $policy \
      "$(median_of_three figure n1 .makespan_s harmonics waves --frequency 50 --policy $policy)"
    mv answer.csv $policy.csv
  done
  cmp -s local.csv flow.csv || die "the policies give different answers"
  stop_lab
}

(($# > 0)) || set -- round harmonics
for part in "$@"; do [[ $part == round || $part == harmonics ]] || show_help; done
start_work gridfold
for part in "$@"; do if [[ $part == round ]]; then round; else harmonics; fi; done
