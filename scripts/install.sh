#!/bin/bash
# `install.sh install PROGRAM` and `install.sh uninstall`, for make.
# PREFIX, SYSCONFDIR and DESTDIR choose the folders. Settings, tokens and data are never replaced
# or removed.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

readonly destdir=${DESTDIR:-}
prefix=${PREFIX:-/usr/local}
readonly prefix=${prefix%/}
case $prefix in
/usr | /usr/local) readonly config=${SYSCONFDIR:-/etc}/fitd ;;
*) readonly config=${SYSCONFDIR:-$prefix/etc}/fitd ;;
esac
readonly program=$prefix/bin/fitd
readonly units=$prefix/lib/systemd/system
readonly unit_files=(fitd.{service,socket} fitd-retrain@.{service,timer})
readonly manual=$prefix/share/man/man8/fitd.8
readonly documents=$prefix/share/doc/fitd

for path in "$program" "$config"; do
    if [[ ! $path =~ ^/[[:alnum:]/._+@-]+$ ]]; then
        echo "A unit cannot name '$path': PREFIX and SYSCONFDIR must be absolute, and hold" \
            "only letters, digits and /._+@-" >&2
        exit 2
    fi
done

# Installs a text file, with the package's paths changed to this installation's.
install_text() {
    local -r source=$1 target=$2
    sed -e "s|/etc/fitd|$config|g" -e "s|/usr/bin/fitd|$program|g" \
        -e "s|/usr/share/doc/fitd|$documents|g" "$source" |
        install -D -m 644 /dev/stdin "$destdir$target"
}

systemd_runs_these_units() {
    [[ -z $destdir && -d /run/systemd/system ]] &&
        [[ $(systemctl show --property FragmentPath --value fitd.service) -ef $units/fitd.service ]]
}

install_all() {
    install -D -m 755 "$1" "$destdir$program"
    install -m 755 scripts/retrain.sh "$destdir$program-retrain"
    install_text docs/fitd.8 "$manual"
    local file
    for file in "${unit_files[@]}"; do
        install_text "systemd/$file" "$units/$file"
    done
    for file in README.md docs/*.md conf/* systemd/*; do
        install_text "$file" "$documents/$file"
    done
    install -m 644 docs/console.png "$destdir$documents/docs"
    [[ -e $destdir$config/fitd.conf ]] || install_text conf/fitd.conf "$config/fitd.conf"
    echo "Installed $destdir$program. Its settings are in $destdir$config/fitd.conf."

    if [[ -n $destdir ]]; then
        echo "A staged tree has no token, as every machine made from it would share it. On each, run:"
        echo "  (umask 077 && fitd token admin >>$config/tokens)"
        return
    fi
    if [[ ! -e $config/tokens ]]; then
        local line
        line=$("$program" token admin)
        (umask 077 && echo "$line" >"$config/tokens")
    fi
    echo "The service requires a token. It is in $config/tokens, which only $(id -un) can read."
    if systemd_runs_these_units; then
        systemctl daemon-reload
        echo "To run it now and at every boot: systemctl enable fitd && systemctl restart fitd"
    else
        echo "No systemd is running its unit. To run it by hand, as $(id -un), with its data in DIR:"
        echo "  $program --config $config/fitd.conf --token-file $config/tokens --data-dir DIR"
    fi
    echo "Then, with the second word of the token file's first line as TOKEN:"
    echo "  curl --oauth2-bearer TOKEN localhost:8642/v1/models"
}

uninstall_all() {
    if systemd_runs_these_units; then
        systemctl disable --now fitd.socket fitd.service
        systemctl stop 'fitd-retrain@*'
        systemctl disable fitd-retrain@.timer
    fi
    local file
    for file in "${unit_files[@]}"; do
        rm -f "$destdir$units/$file"
    done
    rm -f "$destdir$program"{,-retrain} "$destdir$manual"
    rm -rf "${destdir}${documents:?}"
    echo "Removed $destdir$program. The data, and the settings and tokens in $destdir$config, remain."
}

case ${1:-} in
install) install_all "${2:?name the program to install}" ;;
uninstall) uninstall_all ;;
*) echo "usage: $0 install PROGRAM | uninstall" >&2 && exit 2 ;;
esac
