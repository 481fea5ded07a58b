# What the tests of installing share: a clean Debian in a folder, as a container of systemd-nspawn. They need root.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C.UTF-8
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

die() {
  echo "$0: $*" >&2
  exit 1
}
step() { echo "$SECONDS s: $*"; }

# newest_deb FOLDER [ARCH]: for this machine's release.
newest_deb() {
  local release deb
  release=$(sed -n 's/^VERSION_ID="\(.*\)"/~deb\1/p' /etc/os-release)
  deb=$(printf '%s\n' "$1"/gridfold_*"${release}_${2:-$(dpkg --print-architecture)}".deb | sort -V | tail -n 1)
  [[ -f $deb ]] || die "there is no $deb; run tools/package.sh"
  echo "$deb"
}

# Makes $root, in the new folder $work, from a debootstrap of the suite $1 that is kept for later runs.
make_root() {
  local pristine=${GRIDFOLD_ROOTS:-/var/cache/gridfold-tests}/$1
  ((EUID == 0)) || die "this needs root"
  "$checkout/tools/setup.sh" package-test
  if [[ ! -d $pristine ]]; then
    step "debootstrap $1"
    rm -rf "$pristine.partial"
    mkdir -p "$pristine.partial"
    debootstrap --variant=minbase --include=systemd "$1" "$pristine.partial" >/dev/null
    mv "$pristine.partial" "$pristine"
  fi
  work=$(mktemp -d "$pristine.XXXXXX")
  trap clean_up EXIT
  root=$work/root
  cp -a "$pristine" "$root"
  echo "127.0.0.1 localhost" >"$root/etc/hosts" # Debian's installer writes this, and debootstrap does not.
}

clean_up() {
  if [[ ${container-} ]]; then kill "$container" && wait "$container"; fi || true
  rm -rf --one-file-system "$work"
}

# Neither needs systemd on this machine.
nspawn=(systemd-nspawn --quiet --register=no --keep-unit --link-journal=no --timezone=off)

# in_root [NSPAWN-OPTION...] COMMAND...: with this machine's network, and no init.
in_root() { "${nspawn[@]}" --directory "$root" --console=pipe --as-pid2 "$@"; }

# Starts systemd in $root, with no network but its own loopback. `inside` then runs a command there.
boot() {
  "${nspawn[@]}" --directory "$root" --boot --private-network --console=passive >"$work/boot.log" 2>&1 &
  container=$!
  for _ in {1..600}; do
    init=$(pgrep --parent "$container" --exact systemd) && [[ $(inside systemctl is-system-running 2>&1) =~ ^(running|degraded) ]] && return
    kill -0 "$container" || break
    sleep 0.1
  done
  die "systemd did not boot: $(tail "$work/boot.log")"
}

shut_down() {
  kill "$container"
  wait "$container" || true
  container=
}

inside() { nsenter --target "$init" --all env --ignore-environment PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root "$@"; }
