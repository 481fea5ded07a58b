#!/usr/bin/env bash
# Checks what tools/package.sh has left in dist/, without installing it: lintian, the unit, and the tarballs.
# Usage: sudo tests/package/files_test.sh [ARCH...]     By default this machine's.
# shellcheck source=tests/package/clean_debian.sh
source "$(dirname "$0")/clean_debian.sh"

((EUID == 0)) || die "this needs root"
"$checkout/tools/setup.sh" package-test
native=$(dpkg --print-architecture)
(($# > 0)) || set -- "$native"
read -r _ version _ < <(grep -m 1 '^## ' "$checkout/CHANGELOG.md")
work=$(mktemp -d)
trap clean_up EXIT

check_deb() {
  local deb faults
  deb=$(newest_deb "$checkout/dist" "$1")
  lintian --allow-root --fail-on error,warning "$deb"
  dpkg-deb --extract "$deb" "$work/$1"
  touch "$work/$1/usr/bin/chmod" && chmod +x "$_"
  faults=$(systemd-analyze verify --man=no --recursive-errors=no --root "$work/$1" gridfold.service 2>&1) || die "$faults"
  [[ -z $faults ]] || die "$faults"
  step "${deb##*/} is clean, and has $(stat --format %s "$deb") bytes"
}

# On a system that is nothing but BusyBox: no C library, no time zones, no /etc.
check_own_tarball() {
  mkdir -p "$root"/{bin,dev,proc,tmp}
  cp /bin/busybox "$root/bin"
  ln -s "/opt/a place/gridfold-$version-linux-$1/bin/gridfold" "$root/bin"
  chroot "$root" /bin/busybox --install -s /bin
  # shellcheck disable=SC2016
  bwrap --unshare-all --die-with-parent --bind "$root" / --dev /dev --proc /proc --chdir /tmp --clearenv --setenv PATH /bin sh -ec '
    printf "time,meter,kW\n2024-10-27 00:30,Z\344hler,1.5\n2024-10-27 23:30,Z\344hler,2\n" >old.csv
    gridfold lab up lab --nodes 2
    gridfold import --data lab/n2 readings old.csv --encoding WINDOWS-1252 --tz Europe/Berlin
    gridfold sql --data lab/n1 --format csv "SELECT meter, min(ts), max(ts), sum(kw) FROM readings GROUP BY 1" | tail -n 1
    cat "/proc/$(cat lab/n1/agent.pid)/comm"
    gridfold lab down lab' >"$work/answer" 2>"$work/errors" || die "$(cat "$work/errors")"
  diff - "$work/answer" <<<$'Zähler,2024-10-27T00:30:00+02:00,2024-10-27T23:30:00+01:00,3.5\ngridfold' || die "$(cat "$work/errors")"
}

# The launcher cannot start an emulator, so this does what it does, and sees that no library comes from elsewhere.
check_foreign_tarball() {
  local libexec="$root/opt/a place/gridfold-$version-linux-$1/libexec" emulator=qemu-arm
  if [[ $1 == arm64 ]]; then emulator=qemu-aarch64; fi
  printf 'time,kW\n2024-01-01,1.5\n' | "$checkout/build/gridfold" import --data "$root/node" readings - 2>/dev/null
  [[ $("$emulator" -E LD_DEBUG=libs "$libexec/gridfold" --inhibit-cache --library-path "$libexec" "$libexec/program" \
    sql --data "$root/node" --format csv 'SELECT sum(kw) AS kw FROM readings' 2>"$work/loaded") == $'kw\n1.5' ]] || die "no answer on $1"
  ! grep 'calling init: ' "$work/loaded" | grep -vF "$libexec" || die "the $1 tarball lacks those"
}

for arch in "$@"; do
  check_deb "$arch"
  root=$work/bare-$arch
  mkdir -p "$root/opt/a place"
  tar --extract --file "$checkout/dist/gridfold-$version-linux-$arch.tar.xz" --directory "$root/opt/a place"
  if [[ $arch == "$native" ]]; then check_own_tarball "$arch"; else check_foreign_tarball "$arch"; fi
  step "the $arch tarball runs"
done
