#!/bin/bash
# fitd-retrain URL NAME REQUEST_FILE TOKEN_FILE: posts a training request, and waits for its job.
# It exits with 1 if there is no new version, and with 3 if the version was refused.
set -euo pipefail

if (($# != 4)); then
    echo "usage: ${0##*/} URL NAME REQUEST_FILE TOKEN_FILE" >&2
    exit 2
fi
readonly url=${1%/} name=$2 request=$3 token_file=$4

# The file holds a line from `fitd token`, or a bare token.
token=$(awk 'NF > 0 && !/^#/ { print (NF > 1 ? $2 : $1); exit }' "$token_file")
reply=$(mktemp -t fitd-retrain-XXXXXX)
trap 'rm -f "$reply"' EXIT

field() {
    jq --raw-output "$1" "$reply"
}

# call PATH [CURL_OPTION...]: leaves a job in `reply`, or exits. For about 17 minutes, curl retries
# a broken connection and a status such as 429 or 503. The token goes through a pipe, because any
# user can read a command line.
call() {
    printf 'Authorization: Bearer %s\n' "$token" |
        curl --disable --silent --show-error --header @- --retry 10 --retry-all-errors \
            --max-time 900 --output "$reply" "${@:2}" "$url$1" || exit 1
    if ! field '.id // error' &>/dev/null || [[ ! -s $reply ]]; then
        echo "$name: $url$1 answered: $(head -c 2000 "$reply")" >&2
        exit 1
    fi
}

# Each run has a key of its own, so a retry starts no second job, and the next run does start one.
call "/v1/models/$name/train" --data-binary "@$request" --header 'Content-Type: application/json' \
    --header "Idempotency-Key: ${INVOCATION_ID:-$SRANDOM-$SRANDOM-$SRANDOM}"
job=$(field .id)
echo "$name: waiting for job $job"
while [[ $(field .state) =~ ^(queued|running)$ ]]; do
    call "/v1/jobs/$job?wait=50"
done

if [[ $(field .state) != succeeded ]]; then
    echo "$name: job $job $(field '"\(.state): \(.error)"')" >&2
    exit 1
fi
version=$name@$(field .model.version)
if [[ $(field .promoted) == true ]]; then
    echo "$version is live: $(field .promotion)"
elif [[ $(jq --raw-output .promote "$request") == false ]]; then
    echo "$version is stored: $(field .promotion)"
else
    echo "$version was refused: $(field .promotion)" >&2
    exit 3
fi
