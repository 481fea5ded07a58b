#!/usr/bin/env bash
# Installs this machine's .deb from dist/ in a clean Debian under a real systemd, and goes through a gateway's life.
# Usage: sudo tests/package/install_test.sh     After tools/package.sh. The gateway's side is gateway_life.sh.
# shellcheck source=tests/package/clean_debian.sh
source "$(dirname "$0")/clean_debian.sh"

deb=$(newest_deb "$checkout/dist")
make_root "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)"

# The same files under a later version stand in for the next release.
dpkg-deb --raw-extract "$deb" "$work/next"
sed -i 's/^Version: .*/&+1/' "$work/next/DEBIAN/control"
dpkg-deb --build -Znone "$work/next" "$root/srv/next.deb" >/dev/null
cp "$deb" "$root/srv/this.deb"
cp "$checkout"/tests/{package/gateway_life.sh,agent/node/sources/modbus_device.py} "$root/srv"

step "fetching what the package depends on, and the test's tools"
in_root sh -c 'apt-get update -qq && apt-get install -qq -y --download-only --no-install-recommends \
  /srv/this.deb python3-pymodbus python3-serial-asyncio' >/dev/null
boot
inside bash /srv/gateway_life.sh first_boot
shut_down
boot
inside bash /srv/gateway_life.sh second_boot
step "passed"
