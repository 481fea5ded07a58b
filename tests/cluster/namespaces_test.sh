#!/usr/bin/env bash
# A fleet under real partitions, lost packets, a slow link and NAT. Usage: namespaces_test.sh GRIDFOLD
# With GRIDFOLD_LONG=1 a 200 kB result also crosses the slow link, which must upset nothing.
# shellcheck source=tools/lab/namespaces.sh
source "$(dirname "$0")/../../tools/lab/namespaces.sh"
gridfold=$1
can_isolate || exec echo "SKIPPED: network namespaces need root, nftables and iproute2"
isolate "$@"

# A sum of these shows who is in it.
declare -A values=([n1]=1 [n2]=2 [n3]=4 [radio]=8 [hidden]=16 [forgetful]=32)
readonly whole=63

# Asks for the sum, which must lack exactly the nodes that it names as missing. Succeeds if it lacks just $2.
sum_lacks() {
  local sum lacking=0 node
  sum=$(at "$1" sql --format csv --partial --timeout 4s --report report.json 'SELECT sum(kw) FROM t' | tail -n 1) || return
  for node in "${!values[@]}"; do
    if tr -d ' \n' <report.json | grep -Eq "\"missing\":\[[^]]*\"$node\""; then ((lacking += values[$node])); fi
  done
  ((sum + lacking == whole)) || give_up "$1 answered $sum, with $lacking marked as missing" 2>&3
  ((lacking == $2))
}
exec 3>&2

step() { echo "$SECONDS s: $*"; }

for node in n1 n2 n3 radio; do add_public $node; done
for node in hidden forgetful; do add_behind_nat $node; done
found n1
enrol n2
enrol n3
eventually status_has n1 '^ *n3 .*(voter|coordinator)'
enrol radio --monthly-mb 100
enrol hidden --dial-out-only
enrol forgetful
for node in "${!values[@]}"; do give "$node" "${values[$node]}"; done

step "2% of all packets are lost, and one node has 50 kbit/s"
shape radio 50kbit
lose_percent 2
for node in n1 radio hidden forgetful; do eventually sum_lacks $node 0; done

step "a connection is swallowed, and a NAT gets a new address"
swallow_connections hidden
renumber_nat forgetful
eventually sum_lacks hidden 0

step "the coordinator, which is the relay, is cut off"
has_coordinator() { coordinator=$(coordinator_at n1) && [[ -n $coordinator ]]; }
eventually has_coordinator
cut_off "$coordinator"
eventually sum_lacks hidden "${values[$coordinator]}"
sum_lacks "$coordinator" 0 2>/dev/null && give_up "$coordinator claimed a whole answer while cut off"

step "the partition ends"
heal
for node in "$coordinator" forgetful; do eventually sum_lacks "$node" 0; done
eventually status_has n1 'forgetful: cannot be dialled'

if [[ ${GRIDFOLD_LONG-} == 1 ]]; then
  step "200 kB cross the slow link"
  awk 'BEGIN { for (i = 0; i < 43000; ++i) printf "%08x\n", rand() * 2^32 }' >words
  at radio import --text words words
  lose_percent 2
  upsets() { cat ./*.log | grep -Ec 'is down|coordinator'; }
  before=$(upsets)
  at hidden run wordcount words --policy local --format csv --report report.json | wc -l
  step "$(grep -o '"network_bytes": *[0-9]*' report.json)"
  (($(upsets) == before)) || give_up "the transfer caused an election, or a node was taken for down"
fi
step "done"
