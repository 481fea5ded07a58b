#!/usr/bin/env bash
# Builds a .deb for this Debian release, and a tarball for any Linux, into dist/. It installs what is missing first.
# Usage: tools/package.sh [amd64] [arm64] [armhf]     By default all three; on ARM, this machine's own.
# shellcheck disable=SC2016 # The formats are dpkg-query's to expand.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/.."
export LC_ALL=C
umask 022

readonly max_deb_bytes=3000000 # An upgrade must be affordable on a metered link.

die() {
  echo "tools/package.sh: $*" >&2
  exit 1
}

# The functions below work on $arch, which is built in $build and staged in $stage.

needed_by() { readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

# The libraries that the program loads on first use: it holds their names, but the linker knows nothing of them.
loaded_libraries() {
  grep -aoE 'lib[a-z0-9_+-]+\.so(\.[0-9]+)+' "$build/gridfold" | sort -u | grep -vxFf <(needed_by "$build/gridfold")
}

# The paths of the libraries named, and of all that they need.
with_needs() {
  local -A seen=()
  while (($# > 0)); do
    if [[ ! ${seen[$1]-} ]]; then
      seen[$1]=1
      echo "$libraries/$1"
      # shellcheck disable=SC2046
      set -- "$@" $(needed_by "$libraries/$1")
    fi
    shift
  done
}

# The packages that own the files on standard input. Debian 12 records some under /lib, and has them under /usr/lib.
owners() {
  sed 's|^/usr/lib/\(.*\)|&\n/lib/\1|' | { xargs -d '\n' dpkg-query --search 2>/dev/null || true; } |
    sed -n '/^diversion /!s|[,:]\? /\?.*||p' | sort -u
}

# The system's headers, archives and other files that went into the program, but for the compiler's and C library's.
built_in_packages() {
  local inputs
  inputs=$(ninja -C "$build" -t inputs gridfold)
  { grep '\.o$' <<<"$inputs" | xargs ninja -C "$build" -t deps | sed -n 's/^ \+//p' && echo "$inputs"; } |
    grep '^/usr/' | grep -v '^/usr/bin/\|\.so[.0-9]*$' | sort -u | xargs -d '\n' realpath | owners |
    grep -v '^\(libc6\|libgcc\|libstdc++\|linux-libc\)'
}

# Our licence, and those of the packages named. Boost's notice lists every file of Boost, in 2 MB.
licences() {
  local package notice
  cat LICENSE
  for package in "$@"; do
    notice=/usr/share/doc/${package%:*}/copyright
    dpkg-query --show --showformat '\n==== Includes parts of the Debian source package ${source:Package} ${source:Version}\n\n' "$package"
    if [[ $package == libboost* ]]; then awk -v RS= '/^License: BSL-1.0\n/' "$notice" | grep .; else cat "$notice"; fi
  done
}

# One package of each source, which all have the same notice.
one_of_each_source() {
  xargs dpkg-query --show --showformat '${source:Package} ${binary:Package}\n' | sort -u -k 1,1 | cut -d ' ' -f 2
}

# CHANGELOG.md, whose headings are "## VERSION - DATE", in Debian's form.
debian_changelog() {
  awk -v suffix="$for_release" -v maintainer="$(sed -n 's/^Maintainer: //p' firmware-configs/debian/control)" '
    function sign() { if (date) { date | getline stamp; close(date); print "\n -- " maintainer "  " stamp "\n" } }
    /^## / { sign(); date = "date -uRd " $4; print "gridfold (" $2 suffix ") stable; urgency=medium\n"; next }
    date && NF { sub(/^- /, "* "); print "  " $0 }
    END { sign() }' CHANGELOG.md
}

make_deb() {
  local deb=gridfold_$version${for_release}_$arch.deb loaded packages size
  cp -r firmware-configs/debian "$stage"
  cp firmware-configs/systemd/gridfold.{service,sysusers} "$stage/debian"
  debian_changelog >"$stage/debian/changelog"
  mapfile -t packages < <(one_of_each_source <<<"$built_in")
  licences "${packages[@]}" >"$stage/debian/copyright"
  loaded=$(loaded_libraries | sed "s|^|$libraries/|" | owners |
    xargs dpkg-query --show --showformat '${Package}, ') # Without a version, which may be that of a security update.
  (cd "$stage" && LOADED_DEPENDS=$loaded dpkg-architecture --host-arch "$arch" --command debian/rules binary) >"$stage.log" 2>&1 ||
    die "packing failed: $(tail "$stage.log")"
  size=$(stat --format %s "$work/$deb")
  ((size < max_deb_bytes)) || die "$deb has $size bytes, and the limit is $max_deb_bytes"
  mv "$work/$deb" dist
  echo "dist/$deb"
}

make_tarball() {
  local name=gridfold-$version-linux-$arch top names files packages loader
  top=$work/$name
  cp -r "$stage/usr" "$top"
  mkdir "$top/libexec"
  "$triplet-strip" -o "$top/libexec/program" "$top/bin/gridfold"
  cp firmware-configs/tarball/gridfold "$top/bin"

  mapfile -t names < <(needed_by "$build/gridfold" && loaded_libraries)
  mapfile -t files < <(with_needs "${names[@]}")
  cp -L "${files[@]}" "$top/libexec"
  loader=("$top"/libexec/ld-linux*)
  mv "${loader[@]}" "$top/libexec/gridfold"
  cp -r "$libraries/gconv" "$top/libexec"
  mkdir "$top/share/zoneinfo"
  cp -rL /usr/share/zoneinfo/[A-Z]* "$top/share/zoneinfo"

  mapfile -t packages < <({ printf '%s\n' "${files[@]}" | owners && echo "tzdata $built_in"; } | one_of_each_source)
  licences "${packages[@]}" >"$top/share/doc/gridfold/LICENSE"
  cp -rL /usr/share/common-licenses "$top/share/doc/gridfold" # The notices refer to them.
  tar --create --directory "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "$name" |
    xz -2 >"dist/$name.tar.xz"
  echo "dist/$name.tar.xz"
}

package() {
  local preset=$arch build=build-$arch stage=$work/$arch triplet libraries built_in
  if [[ $arch == "$native" ]]; then preset=native build=build; else tools/setup.sh "$arch"; fi
  triplet=$(dpkg-architecture --host-arch "$arch" --query DEB_HOST_MULTIARCH 2>/dev/null)
  libraries=/usr/lib/$triplet
  tools/build.sh "$preset" gridfold
  grep -qx "CMAKE_PROJECT_VERSION:STATIC=$version" "$build/CMakeCache.txt" ||
    die "CHANGELOG.md begins with version $version, and CMakeLists.txt has another"
  cmake --install "$build" --prefix "$stage/usr" >/dev/null
  built_in=$(built_in_packages)
  make_deb
  make_tarball
}

tools/setup.sh package
native=$(dpkg --print-architecture)
possible=("$native")
if [[ $native == amd64 ]]; then possible+=(arm64 armhf); fi
(($# > 0)) || set -- "${possible[@]}"
for arch in "$@"; do
  [[ " ${possible[*]} " == *" $arch "* ]] || die "this machine builds for ${possible[*]}, and not for $arch"
done

read -r _ version _ day < <(grep -m 1 '^## ' CHANGELOG.md)
for_release=$(sed -n 's/^VERSION_ID="\(.*\)"/~deb\1/p' /etc/os-release) # Each release's libraries have other names.
SOURCE_DATE_EPOCH=$(date -ud "$day" +%s)
export SOURCE_DATE_EPOCH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p dist
for arch in "$@"; do package; done
