# Real agents on a real network: a namespace for each node, joined by a router that can shape, drop and translate.
# A script sources this as root, sets `gridfold`, and calls `isolate "$@"` before all else.
# shellcheck shell=bash disable=SC2154
set -euo pipefail

declare -A numbers=()

can_isolate() { command -v nft tc ip >/dev/null && unshare --net --mount --pid --fork --mount-proc true 2>/dev/null; }

# Starts the script again as the router, with a network, a /run and processes of its own. So its names clash with
# nothing, it can reach nothing outside, and the kernel removes it all when the script ends, however it ends.
isolate() {
  if [[ $$ != 1 ]]; then exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"; fi
  mount -t tmpfs none /run
  cd /run
  echo 1 >/proc/sys/net/ipv4/ip_forward
  nft 'add table ip lab; add chain ip lab faults { type filter hook forward priority 0; }'
}

inside() { ip netns exec "$@"; }
address_of() { echo "10.0.${numbers[$1]}.2"; }

# at NODE COMMAND ARGUMENT...: runs gridfold there.
at() { GRIDFOLD_DATA=/run/$1 inside "$1" "$gridfold" "${@:2}"; }

# The kernel says so up to a second late, and until then an agent would not advertise the address.
is_running() { [[ $(ip -n "$1" link show wan) == *'state UP'* ]]; }

# plug SPACE NETWORK DEVICE [ROUTER-SPACE]: a new namespace at NETWORK.2, whose way out is DEVICE at NETWORK.1.
plug() {
  local router=(ip ${4:+-n "$4"})
  ip netns add "$1"
  inside "$1" sh -c 'cd /proc/sys/net; echo 1 >ipv4/ip_forward; [ ! -d ipv6 ] || echo 1 >ipv6/conf/default/disable_ipv6'
  "${router[@]}" link add "$3" type veth peer name wan netns "$1"
  "${router[@]}" link set "$3" addrgenmode none
  "${router[@]}" address add "$2.1/24" dev "$3"
  "${router[@]}" link set "$3" up
  ip -n "$1" address add "$2.2/24" dev wan
  ip -n "$1" link set wan up
  ip -n "$1" route add default via "$2.1"
  eventually is_running "$1"
}

add_public() {
  numbers[$1]=$((${#numbers[@]} + 1))
  plug "$1" "10.0.${numbers[$1]}" "to-$1"
}

add_behind_nat() {
  numbers[$1]=$((${#numbers[@]} + 1))
  plug "$1-nat" "10.0.${numbers[$1]}" "to-$1"
  plug "$1" "192.168.${numbers[$1]}" lan "$1-nat"
  inside "$1-nat" nft 'add table ip nat; add chain ip nat out { type nat hook postrouting priority 100; }
    add rule ip nat out oifname wan masquerade'
}

# The NAT in front of a node gets another address, and forgets its connections.
renumber_nat() {
  ip -n "$1-nat" address flush dev wan
  ip -n "$1-nat" address add "10.0.${numbers[$1]}.3/24" dev wan
  ip -n "$1-nat" route add default via "10.0.${numbers[$1]}.1"
}

# shape NODE RATE, each way.
shape() {
  local bucket=(root tbf rate "$2" burst 1600 latency 500ms)
  tc qdisc replace dev "to-$1" "${bucket[@]}"
  inside "$1" tc qdisc replace dev wan "${bucket[@]}"
}

drop() { nft add rule ip lab faults "$@" drop; }
lose_percent() { drop numgen random mod 100 lt "$1"; }
heal() { nft flush chain ip lab faults; }

cut_off() {
  drop iifname "to-$1"
  drop oifname "to-$1"
}

# The connections that a node has made carry nothing from now on. New ones work.
swallow_connections() {
  local port
  for port in $(inside "$1" ss -Htn dport = :7421 | awk '{ sub(/.*:/, "", $4); print $4 }'); do
    drop iifname "to-$1" tcp sport "$port"
    drop oifname "to-$1" tcp dport "$port"
  done
}

# Sent and received, with every header.
bytes_at() { inside "$1" cat /proc/net/dev | awk '$1 == "wan:" { print $2 + $10 }'; }

# Repeats a command until it succeeds.
eventually() {
  local deadline=$((SECONDS + 150))
  until "$@" >last-try 2>&1; do
    ((SECONDS < deadline)) || give_up "waited in vain for: $*"$'\n'"$(cat last-try)"
    sleep 0.2
  done
}

give_up() {
  echo "$*" >&2
  tail -n 30 ./*.log >&2
  exit 1
}

start_agent() {
  at "$1" agent 2>>"$1.log" &
  eventually test -S "$1/agent.sock"
}

found() {
  founder=$1
  at "$1" init --name "$1" --advertise "$(address_of "$1"):7421" >recovery.key 2>>"$1.log"
  start_agent "$1"
}

join_with_new_token() { at "$1" join "$(at "$founder" invite --role operator)" --name "$1" "${@:2}"; }

# enrol NODE OPTION...
enrol() {
  eventually join_with_new_token "$@"
  start_agent "$1"
}

# give NODE VALUE: its one reading of the table t.
give() { printf 'ts,meter,kw\n2024-01-01 00:00,%s,%s\n' "$1" "$2" >"$1.csv" && at "$1" import t "$1.csv" 2>>"$1.log"; }

status_has() { at "$1" status | grep -E "$2"; }
coordinator_at() { at "$1" status | sed -n '1s/.*; \(.*\) coordinates.*/\1/p'; }
