#!/usr/bin/env bash
# A gateway from installing the package to purging it. install_test.sh runs this as root, in a container of its own.
# Usage: gateway_life.sh first_boot|second_boot
set -euo pipefail
[[ -f /srv/this.deb ]] || exec echo "$0 is for install_test.sh's container"
cd /root
export DEBIAN_FRONTEND=noninteractive
readonly folder=/var/lib/gridfold
readonly by_day="SELECT ts::date AS day, sum(kw) FROM readings GROUP BY 1 ORDER BY 1"
readonly stored=$'2024-03-30T00:00:00+01:00,1.5\n2024-03-31T00:00:00+01:00,6'

step() { echo "  $*"; }
die() {
  echo "at lines ${BASH_LINENO[*]}: $*" >&2
  journalctl --unit gridfold --lines 20 --no-pager >&2
  exit 1
}
quietly() { "$@" >/tmp/said 2>&1 || die "$* failed: $(cat /tmp/said)"; }
expect() { [[ $2 == "$1" ]] || die "expected '$1', and got '$2'"; }
says() { [[ $("${@:2}" 2>&1) == *"$1"* ]] || die "${*:2} did not say '$1', but: $("${@:2}" 2>&1)"; }
eventually() {
  local deadline=$((SECONDS + 60))
  while ((SECONDS < deadline)); do
    if "$@" >/dev/null 2>&1; then return; fi
    sleep 0.2
  done
  die "never: $*; last said: $(cat /tmp/said)"
}

apt() { quietly apt-get -y --no-install-recommends "$@"; }
unit() { systemctl show gridfold --value --property "$1"; }
unit_has() { [[ $(unit "$1") == "$2" ]]; }
rows() { gridfold sql --format csv "$@" 2>/tmp/said | tail -n +2; }
answers() { [[ $(rows "$2") == "$1" ]]; }
all_is_the_services() { expect "" "$(find $folder -mindepth 1 \( ! -user gridfold -o -type f -perm /077 \))"; }
is_the_same_node() {
  quietly sha256sum --check key.sum
  eventually answers "$stored" "$by_day"
}

installing() {
  step "a new node runs nothing"
  apt install /srv/this.deb
  expect "" "$(systemd-analyze verify --man=no gridfold.service 2>&1)"
  expect "enabled inactive" "$(unit UnitFileState) $(unit ActiveState)"
  expect "gridfold:gridfold 710" "$(stat --format '%U:%G %a' $folder)"
  quietly systemctl start gridfold
  expect inactive "$(unit ActiveState)"
}

enrolling() {
  step "root imports a private file and enrols, and leaves nothing of its own"
  printf 'time,meter,kW\n2024-03-30 23:30,m1,1.5\n2024-03-31 00:30,m1,2\n' | install -m 600 /dev/stdin march.csv
  quietly gridfold import readings march.csv --tz Europe/Berlin
  says "sudo systemctl start gridfold" gridfold init --name north --listen 127.0.0.1:7421
  all_is_the_services
  sha256sum $folder/node.key >key.sum
  says "sudo systemctl start gridfold" gridfold status
  quietly systemctl start gridfold
  quietly gridfold status # Ready means that it answers at once.
  expect gridfold "$(stat --format %U "/proc/$(unit MainPID)")"
}

asking() {
  step "the group asks and imports, but reads no file; others are told what to do"
  useradd --groups gridfold engineer
  useradd visitor
  printf 'time,meter,kW\n2024-03-31 03:30,m2,4\n' | quietly runuser -u engineer gridfold import readings -
  eventually answers "$stored" "$by_day"
  says "$stored" runuser -u engineer -- gridfold sql --format csv "$by_day"
  says "Permission denied" runuser -u engineer cat $folder/node.key
  says "join the group gridfold" runuser -u visitor gridfold status
  # shellcheck disable=SC2016
  expect "--nodes" "$(bash -c '. /usr/share/bash-completion/completions/gridfold
    COMP_WORDS=(gridfold lab up --no) COMP_CWORD=3; _gridfold; echo "${COMPREPLY[*]}"')"
  says 'gridfold import TABLE' zcat /usr/share/man/man1/gridfold.1.gz
}

hardening() {
  step "users' programs and a serial line work under the hardening"
  apt install python3-pymodbus python3-serial-asyncio
  mount -t proc proc /proc # A container covers parts of its own, so that bubblewrap can mount none. A gateway's is bare.
  quietly systemctl restart gridfold
  printf '#!/usr/bin/python3\nimport sys\nfor line in sys.stdin: print(line.strip().upper())\n' |
    install -D /dev/stdin $folder/programs/shout
  eventually answers "$stored" "$by_day"
  says $'M1\nM1\nM2' gridfold run stream readings --columns meter --mapper shout
  rm -r $folder/programs
  umount --lazy /proc

  quietly systemd-run --unit meter python3 /srv/modbus_device.py rtu /dev/ttyMETER
  eventually chgrp dialout /dev/ttyMETER
  chmod 660 /dev/ttyMETER
  printf '[source.panel]\nkind = "modbus"\nserial = "/dev/ttyMETER"\nevery_s = 0.2\nregisters.volts = { input = 0, type = "f32" }\n' \
    >>$folder/gridfold.toml
  # Nothing listens there, but the library must load.
  printf '[source.broker]\nkind = "mqtt"\nbroker = "127.0.0.1:1"\ntopic = "meters/{meter}"\n' >>$folder/gridfold.toml
  quietly systemctl restart gridfold
  eventually answers 230.1 "SELECT max(volts) FROM panel"
  quietly systemctl stop meter
  expect 0 "$(unit NRestarts)"
}

watching() {
  step "the watchdog is fed, and replaces an agent that hangs"
  local fed
  printf '[Service]\nWatchdogSec=4s\nRestartSec=0\n' | install -D -m 644 /dev/stdin /run/systemd/system/gridfold.service.d/quick.conf
  systemctl daemon-reload
  quietly systemctl restart gridfold
  for _ in {1..6}; do
    fed=$(unit WatchdogTimestampMonotonic)
    eventually eval "! unit_has WatchdogTimestampMonotonic $fed"
  done
  expect 0 "$(unit NRestarts)"
  kill -STOP "$(unit MainPID)"
  eventually unit_has NRestarts 1
  says "Watchdog timeout" journalctl --unit gridfold
  rm -r /run/systemd/system/gridfold.service.d
  systemctl daemon-reload
  quietly systemctl restart gridfold
  is_the_same_node
}

looking_after() {
  step "after a crash, root checks, backs up and runs the agent by hand"
  systemctl kill --signal KILL gridfold
  systemctl stop gridfold
  quietly gridfold check
  quietly gridfold backup north.backup
  expect root "$(stat --format %U north.backup)"
  all_is_the_services
  gridfold agent 2>/dev/null &
  is_the_same_node
  expect "gridfold 0000000000000000" "$(stat --format %U /proc/$!) $(sed -n 's/^CapPrm:\s*//p' /proc/$!/status)"
  kill $!
  wait $!
  all_is_the_services
  quietly systemctl start gridfold
}

upgrading() {
  step "it starts at boot, and an upgrade restarts it"
  eventually unit_has ActiveState active
  local before
  before=$(unit MainPID)
  apt install /srv/next.deb
  expect active "$(unit ActiveState)"
  ! unit_has MainPID "$before" || die "the old agent still runs"
  is_the_same_node
}

removing() {
  step "removing and purging stop it, and keep its readings and key"
  local verb agent
  for verb in remove purge; do
    agent=$(unit MainPID)
    apt "$verb" gridfold
    [[ ! -e /usr/bin/gridfold && ! -e /proc/$agent ]] || die "$verb left the program or its agent"
    apt install /srv/this.deb
    expect "enabled active" "$(unit UnitFileState) $(unit ActiveState)"
    is_the_same_node
  done
}

restoring() {
  step "a backup goes onto a new card"
  systemctl stop gridfold
  find $folder -mindepth 1 -delete
  says "sudo systemctl start gridfold" gridfold restore north.backup
  all_is_the_services
  quietly systemctl start gridfold
  expect "$stored" "$(rows --local "$by_day")"
}

first_boot() { for part in installing enrolling asking hardening watching looking_after; do $part; done; }
second_boot() { for part in upgrading removing restoring; do $part; done; }
"$1"
