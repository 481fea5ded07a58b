#!/usr/bin/env bash
# Measures streaming jobs, and checks their output against that of `cat | mapper | sort | reducer`.
# Usage: tools/bench/streaming.sh speed     Python word counts on one core, beside the pipeline; the best of three
#        tools/bench/streaming.sh shuffle   A shuffle of ten times the default memory cap, on four nodes
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"
[[ ${1-} == speed || ${1-} == shuffle ]] || show_help
start_work gridfold

python=(/usr/bin/python3 -E) # As in a sandbox, which a variable such as PYTHONUNBUFFERED does not reach.
cp "$here"/word_{mapper,reducer}.py .
scripts=(--mapper 'python3 word_mapper.py' --reducer 'python3 word_reducer.py' --file word_mapper.py --file word_reducer.py)

pipeline() { cat "$@" | "${python[@]}" word_mapper.py | sort | "${python[@]}" word_reducer.py; }

# SEED LINES DIGITS VOCABULARY: lines of ten words, whose frequencies follow Zipf's law unless VOCABULARY is 0.
make_text() {
  awk -v seed="$1" -v lines="$2" -v digits="$3" -v words="$4" 'BEGIN { srand(seed)
    for (i = 1; i <= 10 * lines; i++)
      printf "%0" digits "x%s", words ? exp(rand() * log(words)) : rand() * 2e9, i % 10 ? " " : "\n" }'
}

# Prints the seconds of the quickest of three runs, and leaves the output in the file $1.
best_of_three() {
  for _ in 1 2 3; do
    local started=$EPOCHREALTIME
    quietly "${@:2}" >"$1"
    awk "BEGIN { print $EPOCHREALTIME - $started }"
  done | sort -g | sed -n 1p
}

compare() {
  quietly "$gridfold" import --data node --text "$1" "$1.txt"
  printf '[programs]\naccept_shipped = true\n' >node/gridfold.toml
  local theirs ours
  theirs=$(best_of_three expected pipeline "$1.txt")
  ours=$(best_of_three got "$gridfold" run --data node stream "$1" --threads 1 "${scripts[@]}")
  cmp got expected
  awk "BEGIN { printf \"$1, %.1f MB: pipeline %.2f s, gridfold %.2f s, ratio %.2f\n\", $(wc -c <"$1.txt") / 1e6, $theirs, $ours, $ours / $theirs }"
}

if [[ $1 == speed ]]; then
  taskset -cp 0 $$ >/dev/null
  make_text 1 200000 4 50000 >zipf.txt
  make_text 2 100000 8 0 >unique.txt
  compare zipf
  compare unique
  exit
fi

# Words of 200 bytes keep Python's share of the time small.
quietly "$gridfold" lab up lab --nodes 4 >/dev/null
for n in 1 2 3 4; do
  make_text "$n" 80000 200 0 >"$n.txt"
  quietly "$gridfold" import --data "lab/n$n" --text long "$n.txt"
  echo 5 >"/proc/$(cat "lab/n$n/agent.pid")/clear_refs" # Starts its peak of memory afresh.
done
started=$SECONDS
quietly "$gridfold" run --data lab/n1 stream long "${scripts[@]}" >got
echo "$(($(cat ./?.txt | wc -c) / 1000000)) MB of words in $((SECONDS - started)) s"
for n in 1 2 3 4; do
  awk -v n="$n" '/^VmHWM/ { printf "n%d peaked at %.0f MB resident\n", n, $2 * 1024 / 1e6 }' "/proc/$(cat "lab/n$n/agent.pid")/status"
done
pipeline ./?.txt | cmp - got
echo "The output is the pipeline's."
