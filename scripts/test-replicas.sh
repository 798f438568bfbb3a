#!/bin/bash
# Runs a primary, two replicas, Litestream and nginx on loopback, from the files in conf/ and the
# commands in systemd/, and checks that changes replicate and that predictions outlive any one fitd.
# Every process is stopped and killed in turn, and the storage must then restore to the primary's file.
# Unless Litestream is on the PATH, micromamba installs it from conda-forge, beside the program.
# shellcheck disable=SC2317 # conditions are called through `within`
set -euo pipefail

readonly fitd=${1:-build/fitd}
readonly REPLICATION_SECONDS=5 TIMEOUT_SECONDS=60
PATH=$PATH:/usr/sbin:$(realpath -m "$(dirname "$fitd")/litestream/bin")
folder=$(mktemp -d -t fitd-replicas-XXXXXX)
readonly folder
declare -A pid_of address_of
alias_count=0

clean_up() {
    local -r status=$?
    kill "${pid_of[@]}" 2>/dev/null || true
    wait
    ((status == 0)) || tail -n 20 "$folder"/*.log >&2 || true
    rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 1' INT TERM HUP

die() {
    echo "FAILED: $*" >&2
    exit 1
}

# start NAME COMMAND...
start() {
    "${@:2}" >"$folder/$1.log" 2>&1 &
    pid_of[$1]=$!
}

# crash NAME [SIGNAL]
crash() {
    { kill "-${2:-KILL}" "${pid_of[$1]}" && wait "${pid_of[$1]}"; } 2>/dev/null || true
    unset "pid_of[$1]"
}

# within SECONDS CONDITION...
within() {
    local -r deadline=$((${EPOCHREALTIME/[.,]/} + $1 * 1000000))
    until "${@:2}"; do
        ((${EPOCHREALTIME/[.,]/} < deadline)) || die "not within $1 s: ${*:2}"
        sleep 0.05
    done
}

eventually() {
    within $TIMEOUT_SECONDS "$@"
}

# call SERVER PATH [CURL_OPTION...]
call() {
    curl --silent --noproxy '*' --max-time $TIMEOUT_SECONDS "${@:3}" "http://${address_of[$1]}$2"
}

# reply_has WORDS SERVER PATH [CURL_OPTION...]
reply_has() {
    [[ $(call "${@:2}") == *"$1"* ]]
}

expect() {
    local -r reply=$(call "${@:2}")
    [[ $reply == *"$1"* ]] || die "$2$3 said $reply, and not $1"
}

# serves VERSION SERVER...
serves() {
    local server
    for server in "${@:2}"; do
        reply_has "\"version\":$1," "$server" /v1/models/line/predict --data '{"x":1}' || return
    done
}

replicas_lack() {
    reply_has '"not_found"' replica1 "/v1/models/$1" &&
        reply_has '"not_found"' replica2 "/v1/models/$1"
}

has_shrunk() {
    (($(stat --format %s "$folder/$1/models.db") < 1000000))
}

# metric_is SERVER METRIC COMPARISON, such as "> 3"
metric_is() {
    call "$1" /metrics | awk "\$1 == \"$2\" && \$2 $3 { found = 1 } END { exit !found }"
}

train_line() {
    seq 20 | awk -v slope="$1" 'BEGIN { print "x,y" } { print $1 "," slope * $1 }' |
        expect '"succeeded"' nginx \
            '/v1/models/line/train?algorithm=linear_regression&target=y&promote=true&wait=60' \
            --data-binary @-
}

# train_forest NAME ROWS: trees that learn noise make a large model, which is also exported.
train_forest() {
    local -r query='algorithm=random_forest&target=y&wait=60'
    seq "$2" | awk 'BEGIN { print "x,z,y" } { print rand() "," rand() "," rand() }' |
        expect '"succeeded"' nginx "/v1/models/$1/train?$query" --data-binary @-
    call primary "/v1/models/$1/export" --fail --output "$folder/$1.fitd"
}

# predict_throughout VERSION COMMAND...: no prediction may fail before, during or after the command.
predict_throughout() {
    local -r replies=$folder/replies count=2000
    : >"$replies"
    call nginx "/v1/models/line/predict#[1-$count]" --data '{"x":1}' --no-buffer >"$replies" &
    local -r client=$!
    eventually test -s "$replies"
    "${@:2}"
    wait $client
    local -r answered=$(grep -o "\"version\":$1," "$replies" | wc -l)
    ((answered == count)) || die "$answered of $count predictions were answered around: ${*:2}"
    serves "$1" nginx nginx || die "no predictions after: ${*:2}"
}

# start_fitd NAME [FLAG...]: starts it on the port that it had before, or else on a free one.
start_fitd() {
    : >"$folder/$1.log"
    start "$1" "$fitd" --listen "${address_of[$1]:-127.0.0.1:0}" --data-dir "$folder/$1" "${@:2}"
    eventually grep -q 'listening on' "$folder/$1.log"
    address_of[$1]=$(grep -oP -m 1 'listening on http://\K\S+' "$folder/$1.log")
}

start_replica() {
    start_fitd "$1" --replica --primary-url "http://${address_of[primary]}"
}

# run_unit UNIT SERVER: runs the unit's ExecStartPre and then its ExecStart, on that fitd's folder.
run_unit() {
    export STATE_DIRECTORY=$folder/$2 MODELS_URL=file://$folder/storage
    local -r unit=$(sed 's|/etc/fitd/|conf/|' "systemd/$1")
    until eval "$(sed -n 's/^ExecStartPre=//p' <<<"$unit")"; do
        sleep 0.2 # as Restart= would
    done
    eval "exec $(sed -n 's/^ExecStart=//p' <<<"$unit")"
}

start_litestream() {
    : >"$folder/primary-litestream.log"
    start primary-litestream run_unit fitd-litestream.service primary
    eventually grep -q 'starting compaction monitor' "$folder/primary-litestream.log"
}

start_follower() {
    start "$1-litestream" run_unit fitd-follow.service "$1"
}

# query FILE SQL
query() {
    sqlite3 -readonly -cmd '.timeout 5000' "$1" "$2"
}

# contents FILE: prints every row that a replica serves from.
contents() {
    query "$1" "SELECT * FROM models; SELECT * FROM aliases; SELECT model, version, blob,
        (SELECT count(*) FROM chunks WHERE blob = versions.blob) FROM versions ORDER BY 1, 2"
}

# Storage may be behind for a moment, but never damaged.
storage_matches_primary() {
    local -r restored=$folder/restored.db
    rm -f "$restored"*
    litestream restore -o "$restored" "file://$folder/storage" >"$folder/restore.log" 2>&1 ||
        die "the storage cannot be restored"
    [[ $(query "$restored" 'PRAGMA integrity_check') == ok ]] || die "the storage is damaged"
    [[ $(contents "$restored") == "$(contents "$folder/primary/models.db")" ]]
}

# Makes a small change, which must reach the storage and both replicas.
check_copies() {
    local -r alias=mark$((++alias_count))
    expect '"version":1' primary /v1/models/line/aliases/$alias --request PUT --data '{"version":1}'
    local replica
    for replica in replica1 replica2; do
        eventually reply_has '"predictions"' $replica /v1/models/line@$alias/predict \
            --data '{"x":1}'
    done
    eventually storage_matches_primary
}

wal_salt() {
    od -An -j16 -N8 -tx8 "$folder/primary/models.db-wal" 2>/dev/null || true
}

wal_has_changed_from() {
    [[ $(wal_salt) != "$1" ]]
}

wal_is_empty() {
    [[ ! -s $folder/primary/models.db-wal ]]
}

# The database file alone, without its WAL, has every change.
is_checkpointed() {
    cp "$folder/primary/models.db" "$folder/alone.db"
    [[ $(contents "file:$folder/alone.db?immutable=1" 2>&1) == "$(contents "$folder/primary/models.db")" ]]
}

import_large() {
    expect '"version"' primary /v1/models/large/import --data-binary "@$folder/large.fitd"
}

# Imports and deletes models, with pauses in which checkpoints begin, until it is stopped.
keep_writing() {
    local turn
    for ((turn = 0; ; turn++)); do
        call primary "/v1/models/busy$((turn % 5))/import" --data-binary "@$folder/medium.fitd" || true
        call primary "/v1/models/busy$((turn % 7))" --request DELETE || true
        sleep "0.0$((turn % 10))"
    done
}

is_healthy() {
    local path
    for path in /healthz /readyz /v2/health/live /v2/health/ready; do
        call "$1" $path --fail --output /dev/null || return
    done
}

start_nginx() {
    sed -e "s|192.0.2.10:8642|${address_of[primary]}|" \
        -e "s|192.0.2.11:8642|${address_of[replica1]}|" \
        -e "s|192.0.2.12:8642|${address_of[replica2]}|" \
        -e "s|listen 127.0.0.1:8640|listen ${address_of[nginx]}|" conf/nginx.conf >"$folder/site.conf"
    if grep -E '^\s*(server|listen) [^{]' "$folder/site.conf" | grep -v ' 127\.0\.0\.1:'; then
        die "conf/nginx.conf has an address that this test does not replace"
    fi
    cat >"$folder/nginx.conf" <<EOF
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    $(printf '%s_temp_path nginx-temp; ' client_body proxy fastcgi uwsgi scgi)
    include site.conf;
}
EOF
    start nginx nginx -p "$folder" -e stderr -c nginx.conf
    eventually is_healthy nginx
}

# nginx cannot pick a free port, so it takes over one that a fitd has picked.
reserve_port() {
    start_fitd "$1"
    crash "$1"
}

check_metrics() {
    call "$1" /metrics --fail | promtool check metrics || die "promtool refuses the metrics of $1"
}

# logged_rows_are COUNT
logged_rows_are() {
    [[ $(call nginx '/v1/datasets/logged@log/rows?limit=1') =~ \"total\":$1[,}] ]]
}

# predict_logged SERVER COUNT
predict_logged() {
    { echo x && seq "$2"; } | expect '"predictions"' "$1" /v1/models/logged/predict --data-binary @-
}

# A rule that names a metric which no daemon has would never fire.
check_alert_rules() {
    promtool check rules --lint-fatal conf/alerts.yml >/dev/null || die "promtool refuses the rules"
    promtool test rules tests/alerts/cases.yml >/dev/null || die "the rules fail their cases"
    local -r exported=$(call primary /metrics && call replica1 /metrics)
    local metric
    grep -o 'fitd_[a-z_]*' conf/alerts.yml | while read -r metric; do
        [[ $exported == *"# TYPE $metric "* ]] || die "the rules name $metric, which no daemon has"
    done
}

command -v litestream >/dev/null ||
    "$(dirname "$0")/conda-install.sh" "$(dirname "$fitd")/litestream" litestream=0.5.10

echo "Replicas wait for their copies."
start_fitd primary
start_litestream
for replica in replica1 replica2; do
    start_replica $replica
    expect '"unavailable"' $replica /readyz
    start_follower $replica
    eventually reply_has '"ready"' $replica /readyz
    eventually metric_is $replica fitd_replica_lag_seconds "< $REPLICATION_SECONDS"
done
reserve_port nginx
start_nginx

echo "New versions and a rollback reach both within $REPLICATION_SECONDS s."
for version in 1 2; do
    train_line $version
    expect "\"version\":$version," nginx "/v1/models/line@$version/predict" --data '{"x":1}'
    expect "\"model_version\":\"$version\"" nginx "/v2/models/line/versions/$version/infer" \
        --data '{"inputs":[{"name":"x","datatype":"FP64","shape":[1],"data":[1]}]}'
    within $REPLICATION_SECONDS serves $version replica1 replica2
done
expect '"version":1' nginx /v1/models/line/aliases/live --request PUT --data '{"version":1}'
within $REPLICATION_SECONDS serves 1 replica1 replica2
expect '"read_only"' replica1 /v1/models/line --request DELETE

echo "The replicas serve rows, which must reach the primary's log and drift."
seq 20 | awk 'BEGIN { print "x,y" } { print $1 "," 2 * $1 }' |
    expect '"succeeded"' nginx \
        '/v1/models/logged/train?algorithm=linear_regression&target=y&wait=60' --data-binary @-
expect '"enabled":true' nginx /v1/models/logged/log --request PUT --data '{"key":["x"]}'
for replica in replica1 replica2; do
    eventually reply_has 'fitd_log_rows_total{model="logged"}' $replica /metrics
    predict_logged $replica 60
done

echo "The alert rules pass their cases, and name only metrics that exist."
check_alert_rules

echo "A large model comes and goes, through checkpoints and vacuuming."
train_forest large 8000
eventually reply_has '"predictions"' replica1 /v1/models/large/predict --data '{"x":1,"z":1}'
metric_is replica1 fitd_loaded_models_bytes "> 2e7" || die "the large model is too small to tell"
call nginx /v1/models/large --fail --request DELETE
eventually replicas_lack large
eventually has_shrunk replica1

eventually logged_rows_are 120
eventually reply_has '"rows":120,' nginx /v1/models/logged/drift

echo "A follower restarts."
crash replica2-litestream
start_follower replica2
expect '"version":2' nginx /v1/models/line/aliases/live --request PUT --data '{"version":2}'
eventually serves 2 replica1 replica2

echo "An idle primary has Litestream checkpoint."
eventually is_checkpointed

echo "Litestream misses a large change and a small one; a restart of fitd; and shrinking."
crash primary-litestream TERM
import_large
eventually wal_is_empty
expect '"version":1' primary /v1/models/line/aliases/old --request PUT --data '{"version":1}'
start_litestream
check_copies

crash primary-litestream
call primary /v1/models/large --fail --request DELETE
eventually has_shrunk primary
crash primary TERM
start_fitd primary
train_forest medium 300
crash primary
start_fitd primary
start_litestream
check_copies

echo "Each process is stopped, and killed, amid writes and checkpoints."
start writer keep_writing
for signal in TERM KILL; do
    eventually wal_has_changed_from "$(wal_salt)"
    crash primary $signal
    start_fitd primary
    crash replica1-litestream $signal
    start_follower replica1
    eventually wal_has_changed_from "$(wal_salt)"
    crash primary-litestream $signal
    crash replica2 $signal
    start_replica replica2
    start_litestream
    crash nginx $signal
    start_nginx
done
eventually wal_has_changed_from "$(wal_salt)"
crash writer
check_copies

echo "A replica with a damaged copy says so, nginx goes elsewhere, and the replica recovers."
crash replica1-litestream
head -c 65536 /dev/zero | dd of="$folder/replica1/models.db" bs=8192 seek=1 conv=notrunc status=none
eventually reply_has 'is damaged' replica1 /readyz
expect 'is damaged' replica1 /v1/models/line/predict --data '{"x":1}'
predict_throughout 2 is_healthy nginx
start_follower replica1
eventually is_healthy replica1
eventually serves 2 replica1

echo "Predictions go on when a replica is killed, and when the primary is."
predict_throughout 2 crash replica1
start_replica replica1
check_metrics primary
predict_throughout 2 crash primary
predict_logged replica1 30
predict_logged replica2 50
crash replica2 TERM
start_replica replica2
metric_is replica2 fitd_spool_bytes "> 0" || die "the restarted replica has an empty spool"
eventually metric_is replica1 fitd_replica_lag_seconds "> 3"
expect '"ready"' replica1 /readyz
is_healthy nginx || die "health checks through nginx fail without the primary"
expect '"ready":true' nginx /v2/models/line/ready
check_metrics replica1
check_metrics replica2

echo "The primary returns, and the replicas follow it again."
start_fitd primary
train_line 3
expect '"version":3' nginx /v1/models/line/aliases/live --request PUT --data '{"version":3}'
eventually serves 3 replica1 replica2
check_copies

echo "What they served meanwhile reaches the log and drift, once."
for replica in replica1 replica2; do
    eventually metric_is $replica fitd_spool_bytes "== 0"
done
logged_rows_are 200 || die "the log does not have the 200 rows that were served"
expect '"rows":200,' nginx /v1/models/logged/drift

echo "A replica takes over as the primary."
for process in primary primary-litestream replica1 replica1-litestream; do
    crash $process
done
address_of[replica1]=${address_of[primary]}
start_fitd replica1
serves 3 replica1 || die "the new primary has lost the live version"
train_line 4
serves 4 replica1 || die "the new primary does not serve what it has trained"
echo "Passed."
