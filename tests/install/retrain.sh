#!/bin/bash
# retrain.sh PREFIX: runs the command of the installed fitd-retrain@.service against a daemon.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/install/common.sh

readonly prefix=$1
folder=$(mktemp -d -t fitd-retrain-XXXXXX)
daemon='' run='' address=127.0.0.1:0
trap 'kill $daemon $run 2>/dev/null || true; wait; rm -rf "$folder"' EXIT

start_daemon() {
    : >"$folder/log"
    "$prefix/bin/fitd" --token-file "$folder/token" --listen "$address" --data-dir "$folder/data" \
        2>>"$folder/log" &
    daemon=$!
    eventually grep -q 'listening on' "$folder/log"
    url=$(grep -o -m 1 'http://[^ ]*' "$folder/log")
    address=${url#http://}
}

crash_daemon() {
    { kill -KILL "$daemon" && wait "$daemon"; } 2>/dev/null || true
}

# begin INVOCATION: starts the unit's command as systemd would, but with this daemon's URL.
begin() {
    local command
    read -ra command < <(sed -n "/^ExecStart=/ { s///; s|\${URL}|$url|; s|%i|m|; s|%d|$folder|g; p }" \
        "$prefix/lib/systemd/system/fitd-retrain@.service")
    env -i PATH=/usr/bin INVOCATION_ID="$1" "${command[@]}" &>"$folder/output" &
    run=$!
}

# ends_with STATUS PATTERN
ends_with() {
    local status=0
    wait "$run" || status=$?
    run=''
    [[ $status == "$1" && $(<"$folder/output") =~ $2 ]] || { cat "$folder/output" >&2 && false; }
}

# request KEYS
request() {
    echo "{$1}" >"$folder/request"
}

has_jobs() {
    prints "\"total\":$1}" call /v1/jobs
}

no_command_line_has_the_token() {
    local -r lines=$(ps -ww --format args --ppid "$run" --pid "$run")
    [[ $lines == *curl*wait=* && $lines != *"$token"* ]]
}

"$prefix/bin/fitd" token train --name nightly --models m >"$folder/token"
read -r _ token _ <"$folder/token"
start_daemon
readonly quick='"algorithm": "pca", "data": [[1], [2]]'

request "$quick"
begin first
expect "retraining makes a live version" ends_with 0 'm@1 is live'
expect "the history names its token" prints '"caller":"nightly"' call /v1/models/m/history
begin first
expect "a repeat of the run gives the same version" ends_with 0 'm@1 is live'

crash_daemon
begin second
expect "the next run meets a daemon that is down" eventually grep -q 'curl: (7)' "$folder/output"
start_daemon
expect "it tries again, and trains" ends_with 0 'm@2 is live'

call /v1/models/m/aliases/live --request PUT --data '{"version": 1}' >/dev/null
begin third
expect "it fails if the version is refused" ends_with 3 'm@3 was refused: live was set by hand'
request "$quick"', "promote": false'
begin fourth
expect "it passes if no promotion was asked for" ends_with 0 'm@4 is stored'

request '"algorithm": "pca"'
begin fifth
expect "it fails if the request is refused" ends_with 1 'no rows to train on'
request "\"algorithm\": \"association_rules\", \"data\": {\"baskets\": [[$(seq -s , -f '"i%g"' 40)]]}"
begin sixth
expect "it fails if the job fails" ends_with 1 'job 5 failed: .*max_len'

request '"algorithm": "logistic_regression", "target": "y", "validation": "none",
    "params": {"solver": "gd", "learning_rate": 1e-12, "tol": 0, "max_iter": 10000000},
    "data": '"$(jq --null-input --compact-output '[range(8000) | {x: (. % 4), y: (. % 2)}]')"
begin seventh
expect "it waits, with no token on a command line" eventually no_command_line_has_the_token
crash_daemon
start_daemon
call /v1/jobs/6/cancel --request POST >/dev/null
expect "it follows its job through a crash, to its end" ends_with 1 'job 6 cancelled'
expect "no run started a second job" has_jobs 6
