#!/usr/bin/env bash
# `gridfold deploy` and a first-boot file, against real sshd, sudo, apt, systemd and cloud-init. Each host is a container
# with its own network namespace and its own overlay on a clean Debian, so nothing is installed on this machine.
# Usage: sudo tests/package/hosts_test.sh [PACKAGES]     After tools/package.sh; by default they are in dist/.
# shellcheck disable=SC2016 # The hosts expand those.
# shellcheck source=tests/package/clean_debian.sh
source "$(dirname "$0")/clean_debian.sh"
# shellcheck source=tools/lab/namespaces.sh
source "$checkout/tools/lab/namespaces.sh"

packages=$(realpath "${1:-$checkout/dist}")
deb=$(newest_deb "$packages")
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
needs="openssh-server, sudo, cloud-init, xz-utils, $(dpkg-deb --field "$deb" Depends)"
image=${GRIDFOLD_ROOTS:-/var/cache/gridfold-tests}/$suite-host-$(cksum <<<"$needs" | cut -d ' ' -f 1)

# What every host starts from. It is kept for later runs.
make_image() (
  make_root "$suite"
  step "installing what the hosts need"
  in_root --setenv=DEBIAN_FRONTEND=noninteractive sh -c "apt-get update -qq &&
    apt-get satisfy -qq -y --no-install-recommends '$needs' && apt-get clean && rm -r /var/lib/apt/lists/* &&
    useradd --create-home --password '*' pi" >/dev/null
  echo 'pi ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/pi"
  printf 'datasource_list: [NoCloud]\nnetwork: {config: disabled}\nssh_deletekeys: false\n' >"$root/etc/cloud/cloud.cfg.d/99_test.cfg"
  mv "$root" "$image"
)

# Each systemd needs a control group of its own. They are made below the test's, and removed once it has ended.
own_groups() {
  local top
  for top in /sys/fs/cgroup /sys/fs/cgroup/unified; do
    if [[ -e $top/cgroup.procs ]]; then echo "$top$(sed -n 's/^0:://p' /proc/self/cgroup)"; fi
  done
  if [[ -d /sys/fs/cgroup/systemd ]]; then echo "/sys/fs/cgroup/systemd$(sed -n 's/.*:name=systemd://p' /proc/self/cgroup)"; fi
}

if [[ ! ${HOST_GROUPS-} ]]; then
  [[ -d $image ]] || make_image
  mapfile -t groups < <(own_groups | xargs -I{} mktemp -d {}/gridfold-hosts-XXXXXX)
  trap 'find "${groups[@]}" -depth -type d -delete' EXIT
  HOST_GROUPS=${groups[*]} "$checkout/tests/package/hosts_test.sh" "$packages"
  exit
fi
isolate "$@"

# The hosts

make_host() {
  mkdir -p "$1"/{upper,work,root}
  mount -t overlay none -o "lowerdir=$image,upperdir=$1/upper,workdir=$1/work" "$1/root"
  install -D -m 644 key.pub "$1/root/root/.ssh/authorized_keys"
  install -D -m 644 key.pub "$1/root/home/pi/.ssh/authorized_keys"
  echo "$1 $(<"$image/etc/ssh/ssh_host_ed25519_key.pub")" >>known_hosts
  printf 'Host %s\n  HostName %s\n  HostKeyAlias %s\n' "$1" "$(address_of "$1")" "$1" >>ssh_config
}

# power_on HOST NSPAWN-ARGUMENT...
power_on() {
  (
    for group in $HOST_GROUPS; do mkdir -p "$group/$1" && echo 0 >"$group/$1/cgroup.procs"; done
    exec "${nspawn[@]}" --directory "$1/root" --machine "$1" --network-namespace-path "/run/netns/$1" \
      --resolv-conf=off --console=passive "${@:2}"
  ) >>"$1.log" 2>&1 &
}

on() { command ssh -F ssh_config -oBatchMode=yes "$@"; }
boot_host() { power_on "$1" --boot && eventually on "$1" systemctl is-active multi-user.target; }

dpkg-deb --extract "$deb" laptop
ssh-keygen -q -t ed25519 -N '' -f key
printf 'IdentityFile /run/key\nUserKnownHostsFile /run/known_hosts\nIdentityAgent none\n' >ssh_config
for host in north bare other; do add_public $host && make_host $host; done
add_behind_nat pole && make_host pole
rm other/root/usr/bin/apt-get
printf 'Host stranger\n  HostName %s\n' "$(address_of north)" >>ssh_config

# It notes ssh's command lines.
printf '#!/bin/sh\necho "$*" >>/run/ssh-calls\nexec %s "$@"\n' "$(command -v ssh)" >laptop/usr/bin/ssh
chmod +x laptop/usr/bin/ssh

# deploy STATUS [PACKAGES [OPTION...]]
deploy() {
  local status=0
  PATH=/run/laptop/usr/bin:$PATH gridfold deploy hosts.csv --packages "${2:-$packages}" --ssh-config ssh_config \
    --profile raspberry-pi --timeout 10min "${@:3}" >deploy.log 2>&1 || status=$?
  ((status == $1)) || give_up "deploy ended with $status, not $1"
}
said() { grep -Eq "$1" deploy.log || give_up "deploy did not say: $1"; }
same() { [[ $1 == "$2" ]] || give_up "got '$1', not '$2'"; }
give() { printf 'ts,meter,kw\n2024-01-01 00:00,%s,%s\n' "$1" "$2" | on "$1" gridfold import t - 2>>"$1.log"; }
sum_is() { [[ $(on north "gridfold sql --format csv 'SELECT sum(kw) FROM t'" | tail -n 1) == "$1" ]]; }
keys() { cat {north,bare}/root/var/lib/gridfold/node.key hosts.csv.recovery-key | cksum; }
agents() { pgrep --full 'gridfold.* agent'; }

step "a first deployment: one host has systemd, one has only sudo, one is off, and one has an unknown host key"
power_on bare --as-pid2 sh -c 'mkdir /run/sshd && exec /usr/sbin/sshd -D'
boot_host north
eventually on bare true
printf 'Host;Site\r\nnorth;control\r\npi@bare;\r\nother;\r\nstranger;\r\n' >hosts.csv
deploy 3 "$packages" --found
said '^north: has founded the cluster'
said '^2 of 2 nodes up'
said '^Round trip'
said '^  other: ssh failed'
said '^  stranger: ssh failed: Host key verification failed'
same "$(stat -c %a hosts.csv.recovery-key bare/root/var/lib/gridfold/gridfold.toml | uniq)" 600
give north 1
give bare 2
sum_is 3 || give_up "the fleet does not answer"
keys_before=$(keys) agents_before=$(agents)

step "the host that was off, which has no apt, is added; the others are not touched"
boot_host other
sed -i /stranger/d hosts.csv
deploy 0
said '^other: installed gridfold-.*tar.xz'
said '^3 of 3 nodes up'
same "$(grep -c installed deploy.log)" 1
same "$(agents | head -n 2)" "$agents_before"
same "$(on other systemctl is-enabled gridfold)" enabled
give other 4
has_copies() { (($(on north gridfold status --format json | grep -o '"as_of_s"' | wc -l) == 3)); }
eventually has_copies

step "a new build replaces the old one, and keeps the readings and the keys"
mkdir next
dpkg-deb --raw-extract "$deb" unpacked
dpkg-deb --build -Znone unpacked "next/${deb##*/}" >/dev/null
tarball=$(printf '%s\n' "$packages"/gridfold-*-linux-"$(dpkg --print-architecture)".tar.xz | sort -V | tail -n 1)
{ cat "$tarball" && xz </dev/null; } >"next/${tarball##*/}"
agents_before=$(agents)
deploy 0 next
same "$(grep -c installed deploy.log)" 3
same "$(agents | grep -cxF "$agents_before")" 0
same "$(find other/root/opt/gridfold -mindepth 1 -maxdepth 1 | wc -l)" 1
same "$(keys)" "$keys_before"
eventually sum_is 7
grep -q 'gf1_\|gfrecovery' ssh-calls && give_up "a secret was on a command line"

step "a build whose agent does not start is taken back"
mkdir -p bad/top/{bin,lib/systemd/system}
printf '#!/bin/sh\n[ "$1" = --version ]\n' | install /dev/stdin bad/top/bin/gridfold
cp other/root/etc/systemd/system/gridfold.service bad/top/lib/systemd/system
tar -cJf "bad/${tarball##*/}" -C bad top
deploy 1 bad
said '^  other: .*the former release runs again'
eventually sum_is 7

step "an agent that a host's own init has started keeps its files, and is named until it is restarted"
by_hand='setsid gridfold agent </dev/null >/dev/null 2>&1 & echo $! >/run/by-hand'
on other "systemctl stop gridfold; $by_hand"
eventually on other test -S /var/lib/gridfold/agent.sock
mkdir later
cp "$tarball" later
for _ in 1 2; do
  deploy 1 later
  said '^  other: its agent still runs the former release'
done
on other 'test -e "$(readlink "/proc/$(cat /run/by-hand)/exe")"' || give_up "its release was deleted"
on other "kill \$(cat /run/by-hand); flock /var/lib/gridfold true; $by_hand"
eventually on other test -S /var/lib/gridfold/agent.sock
deploy 0 later

step "a gateway behind NAT boots from its first-boot file before it has a network, and collects meanwhile"
seed=pole/root/var/lib/cloud/seed/nocloud
write_card() {
  on north 'echo pole >names; rm -rf first-boot; gridfold invite --names names --profile lte-gateway' >/dev/null 2>>north.log
  install -D -m 600 north/root/root/first-boot/pole.yaml $seed/user-data
  echo "instance-id: $1" >$seed/meta-data
}
pole_said() { (($(grep -c "$2" pole/root/var/log/gridfold-first-boot.log) >= $1)); }
cut_power() { pkill -KILL --parent $! && { wait $! || true; }; }
write_card first
install -D "$deb" "pole/root/boot/firmware/${deb##*/}"
chroot pole/root cloud-init schema --config-file "${seed#pole/root}/user-data" >>pole.log 2>&1 || give_up "cloud-init refuses it"
cut_off pole
power_on pole --boot
eventually pole_said 1 'cannot reach the cluster'
agents_before=$(agents)
eventually pole_said 2 'cannot reach the cluster'
same "$(agents | tee agents.log)" "$agents_before"
same "$(wc -l <agents.log)" 4

step "it goes on trying after a power cut; its invitation is withdrawn, and a new file brings it in"
cut_power
on north gridfold invite --withdraw pole 2>>north.log
heal
power_on pole --boot
eventually pole_said 1 'used or withdrawn'
cut_power
write_card second
power_on pole --boot
has_joined() { on north gridfold status | grep -E '^pole +up +member +dials out'; }
eventually has_joined
eventually test ! -e pole/root/var/lib/cloud/scripts/per-boot/gridfold

step "while the operator is out of reach, a host that was wiped founds no second cluster"
on bare 'kill "$(cat /run/gridfold.pid)"; rm /var/lib/gridfold/cluster.state'
printf 'bare\n' >hosts.csv
deploy 3 next
said 'no host of the cluster answers'
same "$(keys)" "$keys_before"
step "passed"
