# What `gridfold deploy` and a first-boot file do on a host, as root. They append their variables and one call.
# A function that fails says why in the last line of its standard error. None removes a node's readings or keys.
# shellcheck shell=sh disable=SC2154,SC2211,SC3013
umask 022
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
export PATH GRIDFOLD_DATA=/var/lib/gridfold LC_ALL=C DEBIAN_FRONTEND=noninteractive
folder=$GRIDFOLD_DATA
digest_file=/var/lib/gridfold.digest # Of the package that `deploy` installed last.
pid_file=/var/run/gridfold.pid       # Only without systemd.
agent_log=/var/log/gridfold.log      # Likewise.
stale_mark=/var/run/gridfold.stale   # As old as the last upgrade under a foreign agent.

has() { command -v "$1" >/dev/null; }
has_systemd() { [ -d /run/systemd/system ]; }
is_enrolled() { [ -e $folder/cluster.state ]; }
system_release() { sed -n 's/^VERSION_ID=//p' /etc/os-release 2>/dev/null | tr -d '"'; }

# The agent

# One that these functions can stop and start.
agent_runs() {
  if has_systemd; then
    systemctl --quiet is-active gridfold
  else
    [ -s $pid_file ] && grep -qs gridfold "/proc/$(cat $pid_file)/cmdline"
  fi
}

# One that the host's own init or a user has started. An agent locks its folder.
foreign_agent_runs() { ! agent_runs && [ -S $folder/agent.sock ] && ! flock -ns $folder true; }

start_agent() {
  if agent_runs || foreign_agent_runs; then return; fi
  if has_systemd; then
    systemctl start gridfold && return
    echo "its agent does not start; see journalctl -u gridfold" >&2
    return 1
  fi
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
  echo "release $(system_release)"
  if has gridfold; then echo "program $(command -v gridfold)"; fi
  echo "version $(gridfold --version 2>/dev/null | cut -d ' ' -f 2)"
  echo "digest $(cat $digest_file 2>/dev/null)"
  if agent_runs; then echo "agent managed"; fi
  if foreign_agent_runs; then
    echo "agent foreign"
    if [ -e $stale_mark ] && ! [ $folder/agent.sock -nt $stale_mark ]; then echo "stale yes"; fi
  fi
  if is_enrolled; then echo "enrolled yes"; fi
  if has_systemd; then echo "systemd yes"; fi
}

apt_get() { apt-get --yes --quiet -o DPkg::Lock::Timeout=120 "$@" </dev/null >&2; }
apt_install() { apt_get install --reinstall --no-install-recommends --no-remove "$@"; }

# A new card has no package lists, and a metered link should fetch them only once, and only where there is need.
# Status 3 where the network may be to blame.
install_deb_file() {
  apt_install "$1" && return
  if [ ! "${has_lists-}" ] && apt_get update --error-on=any; then has_lists=yes; fi
  if ! apt_install --simulate "$1"; then
    [ "${has_lists-}" ] && return 1
    echo "apt reaches no mirror for what the package needs; the tarball needs none" >&2
    return 3
  fi
  apt_install --download-only "$1" || return 3
  apt_install "$1"
}

# Each release has its own folder, so that a power cut leaves the old one or the new, and a failed start the old.
install_tarball_file() {
  release=/opt/gridfold/release-$2 unpacked=/opt/gridfold/unpacked
  former=$(readlink /usr/local/bin/gridfold)
  mkdir -p /opt/gridfold && rm -rf $unpacked && mkdir $unpacked || return
  tar -xJf "$1" -C $unpacked && $unpacked/*/bin/gridfold --version >&2 || return
  [ -d "$release" ] || { sync && mv $unpacked/* "$release"; } || return
  add_user || return
  if ! without_agent switch_to "$release"; then
    [ "$former" ] && switch_to "${former%/bin/gridfold}" && restart_after_failure || return 1
    echo "its agent did not start, so the former release runs again" >&2
    return 1
  fi
  for other in $unpacked /opt/gridfold/release-*; do
    [ "$other" = "$release" ] || grep -qsF "$other/" /proc/[0-9]*/cmdline || rm -rf "$other"
  done
}

# systemd would first wait out its own pause.
restart_after_failure() {
  if has_systemd; then stop_agent; fi
  start_agent
}

# Each of the next two reads the package from standard input, and takes its size and its digest.
install_deb() {
  receive package.deb "$1" && install_deb_file "$work/package.deb" || return
  note_installed "$2"
  has_systemd || without_agent true # Under systemd the package restarts it.
}

install_tarball() { receive package.tar.xz "$1" && install_tarball_file "$work/package.tar.xz" "$2" && note_installed "$2"; }

note_installed() {
  if foreign_agent_runs; then touch $stale_mark; fi
  echo "$1" >$digest_file
}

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

switch_to() {
  mkdir -p /usr/local/bin && ln -sf "$1/bin/gridfold" /usr/local/bin/gridfold || return
  has_systemd || return 0
  cp "$1/lib/systemd/system/gridfold.service" /etc/systemd/system &&
    systemctl daemon-reload && systemctl --quiet enable gridfold
}

# Enrolling. $settings and $secret, an invitation or a recovery key, reach no command line.

has_settings() { [ -e $folder/gridfold.toml ]; }

# As the folder's owner, who could else have root write through a link.
place_settings() {
  su -s /bin/sh -c "cd $folder && umask 077 && cat >gridfold.toml.new && sync && mv gridfold.toml.new gridfold.toml" \
    "$(stat -Lc %U $folder)" <<END
$settings
END
}

with_secret() {
  gridfold "$@" <<END
$secret
END
}

# enrol init|join ARGUMENT...     Settings that the folder has already stay.
enrol() {
  placed=false
  has_settings || { place_settings && placed=true; } || return
  without_agent with_secret "$@" && return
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

install_from_card() {
  has gridfold && [ -d $folder ] && { ! has_systemd || systemctl cat gridfold >/dev/null; } && return
  architecture=$(dpkg --print-architecture)
  deb="~deb$(system_release)_$architecture.deb" tarball=-linux-$architecture.tar.xz
  for file in /boot/firmware/gridfold_*"$deb" /boot/gridfold_*"$deb"; do
    [ -e "$file" ] || continue
    dpkg --configure --pending # After a power cut in an earlier try.
    install_deb_file "$file"
    return
  done
  for file in /boot/firmware/gridfold-*"$tarball" /boot/gridfold-*"$tarball"; do
    [ -e "$file" ] || continue
    install_tarball_file "$file" card
    return
  done
  echo "gridfold is not installed; put gridfold_VERSION$deb or gridfold-VERSION$tarball beside user-data" >&2
  return 1
}

# The node collects by itself meanwhile, and stops only once the cluster answers.
try_to_join() {
  install_from_card || return
  is_enrolled && return
  has_settings || place_settings || return
  start_agent
  with_secret join - --check && enrol join - "$@"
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
