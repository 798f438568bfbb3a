#!/bin/bash
# freeze-format.sh PROGRAM FOLDER: writes a data folder that holds everything fitd can store, and
# calls.ndjson, the calls that read it back and their replies. tests/api/stored.c replays them.
set -euo pipefail

readonly fitd=$1 frozen=$2
readonly samples=${0%/*}/samples
if [[ -e $frozen ]]; then
    echo "$frozen exists, and a frozen format never changes. Name a new folder." >&2
    exit 1
fi
work=$(mktemp -d -t fitd-freeze-XXXXXX)
readonly work
trap 'kill "$daemon"; wait; rm -rf "$work"' EXIT

"$fitd" --listen 127.0.0.1:0 --data-dir "$work/data" 2>"$work/log" &
readonly daemon=$!
until url=$(grep -s -o -m 1 'http://[^ ]*' "$work/log"); do
    kill -0 "$daemon"
    sleep 0.05
done

sample() { LC_ALL=C awk -f "$samples/random.awk" -f "$samples/$1.awk"; }

# call METHOD PATH [BODY]
call() {
    curl --silent --show-error --fail --noproxy '*' --request "$1" ${3+--data-binary "$3"} "$url$2"
}

# record METHOD PATH [BODY [FILTER]]. Messages may be reworded, so a warning keeps only its code.
record() {
    call "$1" "$2" ${3:+"$3"} |
        jq --compact-output --arg method "$1" --arg path "$2" --arg body "${3:-}" \
            "{\$method, \$path, \$body, reply: (${4:-.} | del(.. | .warnings? | arrays[].message))}" \
            >>"$work/calls.ndjson"
}

# train NAME KEYS CALL... records the model's document, its plots and each CALL's reply for `rows`.
train() {
    local -r name=$1 keys=$2
    local path
    shift 2
    call POST "/v1/models/$name/train?wait=60" "{$keys}" >/dev/null
    record GET "/v1/models/$name"
    record GET "/v1/models/$name/plots"
    for path in "$@"; do
        record POST "/v1/models/$name/$path" "$rows"
    done
}

call PUT /v1/datasets/tickets "$(sample tickets)" >/dev/null
call PUT '/v1/datasets/baskets?format=baskets' "$(sample baskets | sed -n 1,60p)" >/dev/null
rows='opened,size,age,team,note
2024-03-05,2.5,41,billing,the bill is wrong again
2025-01-01,9.1,7,销售,无法登录 please
,,,unheard of,'
readonly classes='"dataset": "tickets", "target": "outcome", "exclude": ["hours"]'
readonly amounts='"dataset": "tickets", "target": "hours", "exclude": ["outcome"]'
readonly no_target='"dataset": "tickets", "features": ["size", "age", "team"]'
readonly supervised_calls=('predict?coverage=0.8' explain)

train linear "$amounts"', "algorithm": "linear_regression", "params": {"alpha": 1}' "${supervised_calls[@]}"
train logistic "$classes"', "algorithm": "logistic_regression", "search": {"C": [0.1, 1]}' \
    "${supervised_calls[@]}"
train svm "$classes"', "algorithm": "svm", "params": {"probability": true}' 'predict?coverage=0.8'
train svm-linear "$amounts"', "algorithm": "svm", "params": {"kernel": "linear"}' "${supervised_calls[@]}"
train tree "$classes"', "algorithm": "decision_tree", "params": {"split": "multiway"}' "${supervised_calls[@]}"
train forest "$classes"', "algorithm": "random_forest", "params": {"n_estimators": 5}' "${supervised_calls[@]}"
train forest-amounts "$amounts"', "algorithm": "random_forest",
    "params": {"n_estimators": 3, "max_depth": 4}' "${supervised_calls[@]}"
train boosting "$classes"', "algorithm": "gradient_boosting", "params": {"max_iter": 8}' \
    "${supervised_calls[@]}"
train boosting-quantile "$amounts"', "algorithm": "gradient_boosting",
    "params": {"loss": "quantile", "quantile": 0.9, "max_iter": 8}' "${supervised_calls[@]}"
train isolation '"dataset": "tickets", "exclude": ["hours", "outcome"], "algorithm": "isolation_forest",
    "params": {"n_estimators": 5, "contamination": 0.1}' predict explain
train bayes "$classes"', "algorithm": "naive_bayes"' "${supervised_calls[@]}"
train blend '"dataset": "tickets", "target": "outcome", "features": ["size", "age", "team"],
    "algorithm": "blend", "params": {"members": [
    {"algorithm": "svm", "params": {"probability": true}, "weight": 0.6},
    {"algorithm": "gradient_boosting", "rounds": 3, "weight": 0.4}]}' "${supervised_calls[@]}"
train decided "$classes"', "algorithm": "naive_bayes", "calibrate": true' "${supervised_calls[@]}"
record GET /v1/models/decided/importance
record GET '/v1/models/decided/dependence?feature=opened'
train weighted "$amounts"', "algorithm": "linear_regression", "weight": "age"' "${supervised_calls[@]}"
train kmeans "$no_target"', "algorithm": "kmeans", "params": {"max_clusters": 4}' predict transform
train pca "$no_target"', "algorithm": "pca", "params": {"n_components": 2, "whiten": true}' transform
train kernel-pca "$no_target"', "algorithm": "kernel_pca"' transform
train rules '"dataset": "baskets", "algorithm": "association_rules", "params": {"min_support": 0.08}'

# Units, times of day, tags and two-digit years.
people=$(awk 'BEGIN {
    print "weight,woke,likes,born,score"
    for (i = 0; i < 40; i++)
        printf "%.1f kg,%02d:%02d,%s|%s,%d/03/%d,%.2f\n", 60 + i * 7 % 31, 5 + i % 4, i * 11 % 60,
            i % 2 ? "tea" : "coffee", i % 3 ? "golf" : i % 5 ? "chess" : "sailing", 13 + i % 15,
            40 + i, sin(i) + i % 2
}')
call PUT /v1/datasets/people "$people" >/dev/null
rows=$'weight,woke,likes,born\n70.5 kg,06:30,chess|tea,14/03/55\n81,,golf|unheard of,20/03/01'
train people '"dataset": "people", "target": "score", "algorithm": "linear_regression"' predict explain
record GET /v1/datasets/people/rows

# Groups, a code, a rarer positive class, informative gaps, times with an offset and a boolean target.
call PUT /v1/datasets/visits "$(sample visits)" >/dev/null
rows='[{"store_id": 3, "at": "2024-03-05T09:00-04:00", "income": null},
       {"store_id": 99, "at": "2024-03-06T15:00Z", "income": 40}]'
train visits '"dataset": "visits", "target": "paid", "positive": false,
    "algorithm": "logistic_regression"' 'predict?coverage=0.8&threshold=0.3&record=false' explain
train costs '"dataset": "visits", "target": "paid", "algorithm": "naive_bayes", "calibrate": true,
    "costs": {"false_positive": 1, "false_negative": 4}' predict explain
record GET /v1/datasets/visits/rows

# A key, and several segments, of which the first is older than the type of a column.
call PUT '/v1/datasets/keyed?key=id' $'id,size,label\n1,2.5,\n2,4,\n3,8,' >/dev/null
call POST /v1/datasets/keyed/rows '[{"id": 4, "size": 1}, {"id": 5, "size": 3}]' >/dev/null
call POST /v1/datasets/keyed/rows '[{"id": 4, "label": "yes"}, {"id": 6, "label": "no"}]' >/dev/null
call DELETE /v1/datasets/keyed/rows '{"where": {"id": 5}}' >/dev/null
record GET /v1/datasets/keyed
record GET /v1/datasets/keyed/rows
for name in tree boosting isolation; do
    record GET "/v1/models/$name/tree"
done
record POST /v1/models/pca/inverse_transform '[[0.5, -1]]'
record GET /v1/models/rules/rules
record POST /v1/models/rules/recommend '{"items": ["pasta"]}'

# Models of other libraries, with named levels, with codes, and with zeros that are missing.
import() {
    call POST "/v1/models/$1/import?format=${2%/*}&target=y$3" "@${0%/*}/../tests/fuzz/inputs/$2" >/dev/null
    record GET "/v1/models/$1"
    record POST "/v1/models/$1/predict" "$4"
    record POST "/v1/models/$1/explain" "$4"
}
import from-lightgbm lightgbm/multiclass '&classes=low,mid,high' $'plan,net age\nplus,1\nnew,'
import zeros lightgbm/zeros '' $'plan,net age\nmax,0\n,-2'
import from-xgboost xgboost/old-spelling '' $'f0,f1\n70,0\n5,'

# A prediction log, with an outcome that has matched and one that waits.
call PUT /v1/models/visits/log '{"key": ["visit"]}' >/dev/null
call POST /v1/models/visits/predict "$(jq -c '.[0].visit = 7 | .[1].visit = "007"' <<<"$rows")" >/dev/null
call POST /v1/models/visits/outcomes '[{"visit": 7, "paid": true}, {"visit": 8, "paid": false}]' >/dev/null
for path in models/visits/log datasets/visits@{log,outcomes}/rows; do
    record GET "/v1/$path"
done

# A rollback, an alias, and a version whose number must never be used again.
for depth in 1 2; do
    call POST '/v1/models/tree/train?wait=60' \
        "{$classes, \"algorithm\": \"decision_tree\", \"params\": {\"max_depth\": $depth}}" >/dev/null
done
call PUT /v1/models/tree/aliases/live '{"version": 1}' >/dev/null
call PUT /v1/models/tree/aliases/stump '{"version": 2}' >/dev/null
call PUT /v1/models/tree@2/tags '{"commit": "9f2c"}' >/dev/null
call POST '/v1/models/tree@2/predict?dataset=tickets' >/dev/null
record GET /v1/models/tree@2/drift '' '{rows, features, prediction}'
sleep 2 # until those counts are saved
call DELETE '/v1/models/tree@3?reason=unused'
for path in models models/tree/{versions,history} datasets datasets/{tickets,baskets}{,/rows} jobs/{2,20}; do
    record GET "/v1/$path"
done

# A job that is running when the folder is copied, and one that waits behind it.
endless=$(call POST /v1/models/tree/train "{$classes, \"algorithm\": \"logistic_regression\",
    \"params\": {\"solver\": \"gd\", \"learning_rate\": 1e-12, \"max_iter\": 10000000}}" | jq -r .id)
queued=$(call POST /v1/models/tree/train "{$classes, \"algorithm\": \"naive_bayes\"}" | jq -r .id)
"$fitd" backup "$frozen" --data-dir "$work/data"
record POST "/v1/jobs/$endless/cancel" '' '{id}'
record GET "/v1/jobs/$queued?wait=60" '' '{state, promoted, model: (.model | {version, rows})}'
cp "$work/calls.ndjson" "$frozen"
