#!/bin/bash
# systemd.sh PACKAGE: installs the package under a throw-away systemd and works the real units.
# It needs root and a kernel with cgroup v1 and overlayfs. That systemd cannot see the checkout.
set -euo pipefail
if ((EUID != 0)); then
    echo "This test makes namespaces, so it needs root: sudo make test-systemd" >&2
    exit 1
fi
if [[ $1 != --unshared ]]; then
    exec unshare --mount "$0" --unshared "$@"
fi
package=$(realpath "$2")
cd "$(dirname "$0")/../.."
source tests/install/common.sh

inside() {
    nsenter --target "$init" --all env -i PATH=/usr/sbin:/usr/bin "$@"
}

mount_hierarchy() {
    mount -t cgroup -o "none,name=${folder##*/}" cgroup "$folder/cgroup"
}

# The kernel keeps a hierarchy that is unmounted while its groups are still being freed.
remove_hierarchy() {
    mountpoint -q "$folder/cgroup" || mount_hierarchy
    find "$folder/cgroup" -mindepth 1 -type d -delete
    umount "$folder/cgroup"
    sleep 0.2
    ! grep -q "name=${folder##*/}:" /proc/self/cgroup
}

clean_up() {
    local -r status=$?
    if ((status != 0)) && [[ -n $launcher ]]; then
        cat "$folder/boot.log" >&2
        ! has_booted || inside journalctl --no-pager --lines 40 >&2 || true
    fi
    [[ -z $launcher ]] || kill -KILL "${init:-$launcher}" || true
    wait
    ! mountpoint -q "$folder/cgroup" || eventually remove_hierarchy
    rm -rf --one-file-system "$folder"
}

# Nothing may be run inside until the root is the throw-away one.
has_booted() {
    init=$(pgrep --parent "$launcher") && [[ $(<"/proc/$init/comm") == systemd ]] &&
        prints 'running|degraded' inside systemctl is-system-running 2>/dev/null
}

property() {
    inside systemctl show --property "$1" --value fitd.service
}

has_restarted() {
    [[ $(property NRestarts) == "$1" && $(property SubState) == running ]]
}

watchdog_was_fed_since() {
    (($(property WatchdogTimestampMonotonic) > $1))
}

logged() {
    prints "$2" inside journalctl --identifier fitd --priority "$1..$1" --output cat
}

folder=$(mktemp -d -t fitd-systemd-XXXXXX)
init='' launcher=''
trap clean_up EXIT
mkdir "$folder/cgroup"
mount_hierarchy
unshare --pid --mount --net --uts --ipc --fork --kill-child tests/install/boot.sh "$folder" \
    2>"$folder/boot.log" &
launcher=$!
expect "systemd boots" eventually has_booted
url=http://127.0.0.1:8642
client=(inside curl)

inside dd status=none of=/root/fitd.deb <"$package"
expect "the package says where the token is" prints /etc/fitd/tokens inside dpkg -i /root/fitd.deb
expect "only root can read it" prints '^root 600$' inside stat -c '%U %a' /etc/fitd/tokens
expect "the service is enabled" inside systemctl --quiet is-enabled fitd
expect "it is ready, and refuses a call without the token" answers 401
expect "it runs as a dynamic user" test "$(property UID)" -ge 61184
token=$(inside cut -d ' ' -f 2 /etc/fitd/tokens)
expect "it trains" trains
expect "it predicts" predicts
expect "the journal has its lines, with priorities and no timestamps" \
    eventually logged info '^fitd [0-9.]+ listening on'

inside sh -ec 'umask 077; mkdir /etc/fitd/retrain; cp /etc/fitd/tokens /etc/fitd/retrain/a-b.token'
inside dd status=none of=/etc/fitd/retrain/a-b.json <<<'{"algorithm": "pca", "data": [[1], [2]]}'
expect "the retraining service trains" inside systemctl start fitd-retrain@a-b
expect "its version is live" prints '"event":"promoted"' call /v1/models/a-b/history
call /v1/models/a-b/aliases/live --request PUT --data '{"version": 1}' >/dev/null
inside systemctl start fitd-retrain@a-b 2>/dev/null || true
expect "it fails when a version is refused" prints '^3$' \
    inside systemctl show --property ExecMainStatus --value fitd-retrain@a-b
expect "its timer starts" inside systemctl --quiet enable --now fitd-retrain@a-b.timer

inside systemctl restart fitd
expect "it predicts after a restart" predicts
inside systemctl kill --signal KILL fitd
expect "it comes back after SIGKILL" eventually has_restarted 1
expect "it still predicts" predicts

inside sh -c 'fitd token admin >/etc/fitd/tokens && systemctl reload fitd'
expect "a reload revokes the old token" eventually answers 401
token=$(inside cut -d ' ' -f 2 /etc/fitd/tokens)
expect "it admits the new one" predicts
inside sh -c 'cp /etc/fitd/tokens /root && : >/etc/fitd/tokens && systemctl reload fitd'
expect "reloading an empty file logs an error" eventually logged err 'old tokens stay'
expect "it leaves the old token in force" predicts
inside cp /root/tokens /etc/fitd

inside fitd backup /root/backup --data-dir /var/lib/fitd
inside sh -ec 'systemctl stop fitd; rm -r /var/lib/private/fitd
    cp -r /root/backup /var/lib/private/fitd; systemctl start fitd'
expect "it predicts from a restored backup" predicts

inside dpkg -i /root/fitd.deb >/dev/null
expect "an upgrade keeps the token and the model" predicts

inside sh -ec 'systemctl stop fitd; systemctl --quiet enable --now fitd.socket'
expect "a call to the socket starts it" predicts
inside systemctl stop fitd 2>/dev/null
expect "the socket outlives it" predicts

inside sh -ec 'cd /etc/systemd/system; mkdir fitd.service.d
    printf "[Service]\nWatchdogSec=4\nLimitCORE=0\nWatchdogSignal=KILL\n" >fitd.service.d/quick.conf
    systemctl daemon-reload; systemctl restart fitd'
expect "it feeds the watchdog" \
    eventually watchdog_was_fed_since "$(property WatchdogTimestampMonotonic)"
inside systemctl kill --signal STOP fitd
expect "the watchdog restarts it when it hangs" eventually has_restarted 1
expect "it predicts again" predicts

inside openssl req -x509 -newkey ed25519 -noenc -subj /CN=localhost \
    -keyout /etc/fitd/key.pem -out /etc/fitd/cert.pem 2>/dev/null
sed -n '/^\[Service\]$/,/^Environment=FITD_TLS/p' docs/operations.md |
    inside dd status=none of=/etc/systemd/system/fitd.service.d/tls.conf
inside sh -ec 'systemctl daemon-reload; systemctl restart fitd'
url=https://localhost:8642
client=(inside curl --cacert /etc/fitd/cert.pem)
expect "the manual's drop-in serves TLS" predicts

inside dpkg --purge fitd >/dev/null
expect "a purge stops it" answers 000
expect "it removes the tokens and keeps the models" \
    inside test ! -e /etc/fitd/tokens -a ! -e /etc/fitd/retrain/a-b.token -a -s /var/lib/fitd/models.db
