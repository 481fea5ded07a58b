#!/usr/bin/env bash
# Installs the packages that are missing for building gridfold on Debian 12 or 13.
# Usage: tools/setup.sh [test] [lint] [package] [package-test] [asan] [tsan] [arm64] [armhf]     Each word adds what that needs.
set -euo pipefail

packages=(g++ cmake ninja-build ccache pkgconf tzdata flatbuffers-compiler libflatbuffers-dev
  cppzmq-dev doctest-dev libcli11-dev libexpected-dev libkissfft-dev nlohmann-json3-dev bubblewrap)
# A cross build needs these for its own architecture too.
libraries=(libedit-dev libfmt-dev libhowardhinnant-date-dev libmodbus-dev libmosquitto-dev libpg-query-dev libprotobuf-c-dev
  libsodium-dev libsqlite3-dev libssl-dev libtomlplusplus-dev libutf8proc-dev libxxhash-dev libzmq3-dev libzstd-dev zlib1g-dev)
architectures=()

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  [[ $(dpkg-query --show --showformat ' ${db:Status-Status}' "$1" 2>/dev/null) == *' installed'* ]]
}

if ! command -v apt-get >/dev/null; then
  echo "tools/setup.sh needs Debian's apt-get; elsewhere install the libraries in docs/building.md and run cmake" >&2
  exit 1
fi
native=$(dpkg --print-architecture)
packages+=("${libraries[@]/%/:$native}")

# Debian 12's default Boost, 1.74, does not compile as C++20.
if grep -q '^VERSION_CODENAME=bookworm' /etc/os-release; then packages+=(libboost1.81-dev); else packages+=(libboost-dev); fi

for extra in "$@"; do
  case $extra in
    test)
      packages+=(curl iproute2 jq nftables procps)
      packages+=(influxdb-client mosquitto mosquitto-clients openssl python3 python3-pymodbus python3-serial-asyncio)
      packages+=(openapi-specification prometheus python3-jsonschema python3-pandas python3-yaml)
      packages+=(chromium chromium-driver fonts-inter python3-selenium)
      ;;
    lint)
      packages+=(clang-format-22 clang-tidy-22 git jq mypy node-typescript pyflakes3 shellcheck)
      command -v npm >/dev/null || packages+=(npm) # Other builds of Node.js bring their own, and conflict with Debian's.
      ;;
    package) packages+=(debhelper make xz-utils) ;;
    package-test) packages+=(busybox-static debian-archive-keyring debootstrap git jq lintian systemd-container) ;;
    asan | tsan) packages+=(clang-22 libclang-rt-22-dev llvm-22) ;;
    arm64 | armhf)
      packages+=(qemu-user "${libraries[@]/%/:$extra}")
      if [[ $extra != "$native" ]]; then
        packages+=("crossbuild-essential-$extra")
        architectures+=("$extra")
      fi
      ;;
    *)
      echo "usage: tools/setup.sh [test] [lint] [package] [package-test] [asan] [tsan] [arm64] [armhf]" >&2
      exit 2
      ;;
  esac
done

missing=()
for package in "${packages[@]}"; do
  is_installed "$package" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}" >&2
for architecture in "${architectures[@]}"; do as_root dpkg --add-architecture "$architecture"; done
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
