# What `gridfold deploy` and a first-boot file do on a host, as root. They append their variables and one call.
# A function that fails says why in the last line of its standard error. None removes a node's readings or keys.
# shellcheck shell=sh disable=SC2154
umask 022
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
export PATH GRIDFOLD_DATA=/var/lib/gridfold LC_ALL=C DEBIAN_FRONTEND=noninteractive
folder=$GRIDFOLD_DATA
digest_file=/var/lib/gridfold.digest # Of the package that `deploy` installed last.
pid_file=/var/run/gridfold.pid       # Only without systemd.
agent_log=/var/log/gridfold.log      # Likewise.

has() { command -v "$1" >/dev/null; }
has_systemd() { [ -d /run/systemd/system ]; }
is_enrolled() { [ -e $folder/cluster.state ]; }

# The agent

agent_runs() {
  if has_systemd; then
    systemctl --quiet is-active gridfold
  else
    [ -s $pid_file ] && grep -qs gridfold "/proc/$(cat $pid_file)/cmdline"
  fi
}

start_agent() {
  if has_systemd; then systemctl start gridfold; return; fi
  if agent_runs || { is_enrolled && gridfold status >/dev/null 2>&1; }; then return; fi
  rm -f $folder/agent.sock
  setsid gridfold agent </dev/null >>$agent_log 2>&1 &
  echo $! >$pid_file
  until [ -S $folder/agent.sock ]; do
    kill -0 $! 2>/dev/null || { tail -n 1 $agent_log >&2; return 1; }
    sleep 1
  done
}

stop_agent() {
  if has_systemd; then systemctl stop gridfold; return; fi
  kill "$(cat $pid_file)"
  while agent_runs; do sleep 1; done
}

# Runs a command while no agent does. One that ran before runs again afterwards, whatever the outcome.
without_agent() {
  agent_runs || { "$@"; return; }
  stop_agent || return
  "$@"
  set -- $?
  start_agent && return "$1"
}

# Installing

survey() {
  echo "machine $(uname -m)"
  if has apt-get; then echo "debian $(dpkg --print-architecture)"; fi
  if has gridfold; then echo "program $(command -v gridfold)"; fi
  echo "version $(gridfold --version 2>/dev/null | cut -d ' ' -f 2)"
  echo "digest $(cat $digest_file 2>/dev/null)"
  if is_enrolled; then echo "enrolled yes"; fi
  if has_systemd; then echo "systemd yes"; fi
}

apt_get() { apt-get --yes --quiet -o DPkg::Lock::Timeout=120 "$@" </dev/null >&2; }

# A new card has no package lists, and a metered link should not fetch them without need.
install_deb_file() {
  set -- install --reinstall --no-install-recommends --no-remove "$1"
  apt_get "$@" || { apt_get update && apt_get "$@"; }
}

# Each of the next two reads the package from standard input, and takes its size and its digest.
install_deb() {
  receive package.deb "$1" && install_deb_file "$work/package.deb" || return
  has_systemd || without_agent true || return # Under systemd the package restarts it.
  echo "$2" >$digest_file
}

# Each release has its own folder, so that a power cut leaves the old one or the new.
install_tarball() {
  release=/opt/gridfold/release-$2
  receive package.tar.xz "$1" && mkdir -p /opt/gridfold && rm -rf $unpacked && mkdir $unpacked || return
  tar -xJf "$work/package.tar.xz" -C $unpacked && $unpacked/*/bin/gridfold --version >&2 || return
  [ -d "$release" ] || { sync && mv $unpacked/* "$release"; } || return
  add_user && without_agent switch_release || return
  for former in $unpacked /opt/gridfold/release-*; do [ "$former" = "$release" ] || rm -rf "$former"; done
  echo "$2" >$digest_file
}
unpacked=/opt/gridfold/unpacked

receive() {
  work=$(mktemp -d) || return
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work" && cat >"$work/$1" || return # apt reads it as another user.
  [ "$(wc -c <"$work/$1")" -eq "$2" ] || { echo "the package was cut short on its way" >&2; return 1; }
}

add_user() {
  if ! id gridfold >/dev/null 2>&1; then
    if has useradd; then
      useradd --system --user-group --home-dir $folder --shell /bin/false gridfold || return
      usermod --append --groups dialout gridfold # For serial ports, where there is such a group.
    else
      addgroup -S gridfold && adduser -S -H -G gridfold -h $folder gridfold || return
      addgroup gridfold dialout
    fi
  fi
  [ -e $folder ] || { mkdir -p $folder && chmod 710 $folder && chown gridfold:gridfold $folder; }
}

switch_release() {
  mkdir -p /usr/local/bin && ln -sf "$release/bin/gridfold" /usr/local/bin/gridfold || return
  has_systemd || return 0
  cp "$release/lib/systemd/system/gridfold.service" /etc/systemd/system &&
    systemctl daemon-reload && systemctl --quiet enable gridfold
}

# Enrolling. $settings and $token may be secret, so they reach no command line.

# Fails where the folder has settings already, which stay.
place_settings() {
  [ ! -e $folder/gridfold.toml ] || return
  (umask 077 && cat >$folder/gridfold.toml.new) <<END || return
$settings
END
  chown gridfold:gridfold $folder/gridfold.toml.new && sync && mv $folder/gridfold.toml.new $folder/gridfold.toml
}

with_token() {
  gridfold "$@" <<END
$token
END
}

# enrol init|join ARGUMENT...
enrol() {
  placed=false
  if place_settings; then placed=true; fi
  without_agent with_token "$@" && return
  set -- $?
  if $placed && ! is_enrolled; then rm $folder/gridfold.toml; fi
  return "$1"
}

# A cluster that has just grown may be choosing its voters.
patiently() {
  for pause in 1 2 4 8; do
    "$@" && return
    [ $? = 3 ] || return 1
    sleep $pause
  done
  "$@"
}

# First boot

# Status 3, as for a cluster that does not answer, where the network may be to blame.
install_from_card() {
  has gridfold && [ -d $folder ] && return
  architecture=$(dpkg --print-architecture)
  for file in /boot/firmware/gridfold_*_"$architecture".deb /boot/gridfold_*_"$architecture".deb; do
    [ -e "$file" ] || continue
    dpkg --configure --pending # After a power cut in an earlier try.
    install_deb_file "$file" && return
    return 3
  done
  echo "gridfold is not installed; put gridfold_VERSION_$architecture.deb beside user-data, or in the image" >&2
  return 1
}

# The node collects by itself between tries.
try_to_join() {
  install_from_card || return
  is_enrolled && return
  place_settings
  enrol join - "$@" && return
  set -- $?
  start_agent
  return "$1"
}

# Waits for the network for ever. After ten refusals it rests until the next boot.
first_boot() {
  pause=2 refusals=0
  until try_to_join "$@"; do
    [ $? = 3 ] || refusals=$((refusals + 1))
    [ $refusals -lt 10 ] || return 1
    sleep $pause
    pause=$((pause < 300 ? pause * 2 : pause))
  done
  start_agent
}
