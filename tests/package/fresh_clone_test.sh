#!/usr/bin/env bash
# Runs the README's two commands on a fresh clone of this checkout's HEAD, as a user with sudo in a clean Debian. Then
# it installs with CMake, builds a job against the installed headers, and makes and installs that release's package.
# Usage: sudo tests/package/fresh_clone_test.sh bookworm|trixie [--ccache] [COMMAND...]
# --ccache starts from this machine's compiler cache, and leaves it as it is. Commands replace the usual ones.
# shellcheck source=tests/package/clean_debian.sh
source "$(dirname "$0")/clean_debian.sh"

[[ ${1-} == bookworm || ${1-} == trixie ]] || exec sed -n '2,5s/^# //p' "$0"
make_root "$1"
shift

step "a user, and a clone"
in_root sh -c 'apt-get update -qq && apt-get install -qq -y --no-install-recommends git sudo && useradd --create-home user &&
  echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user' >"$work/log" 2>&1 || die "$(tail "$work/log")"
git clone --quiet --bare --no-local "$checkout" "$root/srv/gridfold.git"
if [[ ${1-} == --ccache ]]; then
  shift
  mkdir "$root/home/user/.cache"
  cp -r "$(ccache --get-config cache_dir)" "$root/home/user/.cache/ccache"
fi
in_root chown -R user: /home/user /srv/gridfold.git
in_root --user user git clone --quiet file:///srv/gridfold.git /home/user/gridfold

# shellcheck disable=SC2016
(($# > 0)) || set -- tools/demo.sh tools/test.sh \
  'cmake --install build --prefix ~/.local && cd && .local/bin/gridfold --version &&
     g++ -std=c++20 -fsyntax-only -I .local/include -x c++ - <<<"#include <gridfold/job.hpp>"' \
  'tools/package.sh "$(dpkg --print-architecture)" && sudo apt-get install -qq -y ./dist/*.deb && sudo gridfold init --listen 127.0.0.1:7421'
for command in "$@"; do
  step "$command"
  # A container covers parts of its /proc, and bubblewrap can mount another only where a bare one exists.
  # It also sets a limit of its own user namespace, in the part that is read-only.
  # shellcheck disable=SC2016
  in_root --chdir /home/user/gridfold sh -ec 'mkdir -m 700 /run/bare && mount --mkdir -t proc proc /run/bare/proc
    mount --bind /run/bare/proc/sys/user /proc/sys/user
    exec runuser -u user -- bash -ec "$0"' "$command"
done
step "passed"
