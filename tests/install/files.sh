#!/bin/bash
# files.sh PACKAGE: tests `make install`, `make uninstall`, the package and the units, in a
# temporary folder and without root.
set -euo pipefail
package=$(realpath "$1")
cd "$(dirname "$0")/../.."
source tests/install/common.sh

folder=$(mktemp -d -t fitd-install-XXXXXX)
daemon=''
trap '[[ -z $daemon ]] || kill "$daemon"; rm -rf "$folder"' EXIT
readonly prefix=$folder/prefix stage="$folder/a stage" unpacked=$folder/unpacked
readonly tokens=$prefix/etc/fitd/tokens

# Every place is named, so that none is inherited from the make that runs this test.
make_in() {
    make --silent "$1" PREFIX="$2" DESTDIR="${3:-}" SYSCONFDIR=
}

is_confined() {
    systemd-analyze security --offline=true --threshold=15 "$1" >/dev/null
}

# Runs a program far from the checkout, with nothing in its environment.
does_its_job() {
    local -r program=$1 settings=$2
    local -r home=$(mktemp -d -p "$folder")
    touch "$home/log"
    env -i -C "$home" "$program" --config "$settings" --token-file "$tokens" \
        --listen 127.0.0.1:0 --data-dir data 2>>"$home/log" &
    daemon=$!
    expect "${program#"$folder/"} starts" eventually grep -q 'listening on' "$home/log"
    url=$(grep -o -m 1 'http://[^ ]*' "$home/log")
    token=''
    expect "it refuses a call without the token" answers 401
    read -r _ token <"$tokens"
    expect "it trains" trains
    expect "it predicts" predicts
    kill "$daemon"
    expect "it stops cleanly" wait "$daemon"
    daemon=''
}

expect "make install says where the token is" prints "in $tokens" make_in install "$prefix"
expect "only the owner can read the token" prints '^600$' stat -c %a "$tokens"
does_its_job "$prefix/bin/fitd" "$prefix/etc/fitd/fitd.conf"

units=("$prefix"/lib/systemd/system/{fitd.{service,socket},fitd-retrain@.{service,timer}})
expect "the unit runs the installed program" grep -q "^ExecStart=$prefix/bin/fitd " "${units[0]}"
expect "the units are valid" systemd-analyze verify --man=no --recursive-errors=no "${units[@]}"
expect "the service's exposure is at most 1.5" is_confined "${units[0]}"
expect "so is that of retraining" is_confined "${units[2]}"
tests/install/retrain.sh "$prefix"
expect "the man page has no faults" \
    test -z "$(groff -man -ww -z "$prefix/share/man/man8/fitd.8" 2>&1)"

echo 'threads = 1' >>"$prefix/etc/fitd/fitd.conf"
cp -r "$prefix/etc" "$folder/etc"
make_in install "$prefix" >/dev/null
make_in uninstall "$prefix" >/dev/null
expect "settings and tokens outlast another install and an uninstall" diff -r "$folder/etc" "$prefix/etc"
expect "nothing else does" test -z "$(find "$prefix" -type f -not -path "$prefix/etc/*")"

make_in install /usr/local "$stage" >/dev/null
expect "a staged tree has settings" test -f "$stage/etc/fitd/fitd.conf"
expect "it has no token" test ! -e "$stage/etc/fitd/tokens"
expect "its unit names the final place" \
    grep -q '^ExecStart=/usr/local/bin/fitd ' "$stage/usr/local/lib/systemd/system/fitd.service"

dpkg-deb --raw-extract "$package" "$unpacked"
expect "the package needs the thread-safe OpenBLAS and the libraries that it links" \
    prints 'libmicrohttpd12.*libopenblas0-pthread' dpkg-deb --field "$package" Depends
expect "its settings are a conffile" grep -qx /etc/fitd/fitd.conf "$unpacked/DEBIAN/conffiles"
expect "it has no token" test ! -e "$unpacked/etc/fitd/tokens"
expect "it has the retraining timer and its command" test -x "$unpacked/usr/bin/fitd-retrain" \
    -a -f "$unpacked/usr/lib/systemd/system/fitd-retrain@.timer"
does_its_job "$unpacked/usr/bin/fitd" "$unpacked/etc/fitd/fitd.conf"
