#!/usr/bin/env bash
# Shows that the fault simulator catches faults: plants each of three that Raft libraries have had in a copy of the
# source, and expects a failing seed. Usage: planted_faults.sh [CMAKE-OPTION...]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C "$copy" -x
cmake -S "$copy" -B "$copy/build" -G Ninja --log-level=WARNING "$@" >/dev/null

simulate() {
  GRIDFOLD_SEEDS=$1 "$copy/build/tests/agent/jobs/faults_test" --no-colors >"$copy/log" 2>&1
}

build() {
  cmake --build "$copy/build" --target faults_test >"$copy/log" || { cat "$copy/log" && exit 1; }
}

# plant NAME FILE OLD NEW
plant() {
  local source
  source=$(<"$root/$2")
  [[ $source == *"$3"* ]] || { echo "$2 no longer has: $3" >&2 && exit 1; }
  printf '%s\n' "${source/"$3"/"$4"}" >"$copy/$2"
  build
  if simulate "${GRIDFOLD_SEEDS:-50000}"; then echo "$1: NOT CAUGHT" && exit 1; fi
  local seed
  seed=$(sed -n 's/.*GRIDFOLD_FIRST_SEED=//p' "$copy/log" | head -n 1)
  echo "$1: caught after $((seed + 1)) seeds: $(sed -n 's/.*ERROR: //p' "$copy/log" | head -n 1)"
  cp "$root/$2" "$copy/$2"
}

build
simulate 200 || { cat "$copy/log" && exit 1; }

plant "committing an earlier term's entry by counting copies" coordinator/election/office.cpp \
  'stamp.term == record_.stamp.term ? std::optional(stamp) : std::nullopt' \
  'stamp'

plant "acknowledging an entry that failed the consistency check" coordinator/election/election.cpp \
  'const Message& message, const Update& update) {' \
  'const Message& message, const Update& update) {
  if (update.base && *update.base != record().stamp && message.held > record().stamp) {
    return effects_.send.push_back({from, {vote_.term, message.held, Ack{}}});
  }'

plant "a pre-vote refusal that hides the higher term" coordinator/election/election.cpp \
  'send(from, Ballot{canvass, granted});' \
  'send(from, Ballot{canvass, granted});
  if (canvass.trial && !granted && !effects_.send.empty()) effects_.send.back().message.term = message.term;'
