# shellcheck shell=bash
# What the tests of installation share.

# expect CLAIM COMMAND...: ends the test unless the command succeeds.
expect() {
    local -r claim=$1
    shift
    "$@" || { echo "FAILED: $claim" >&2 && exit 1; }
    echo "  ok: $claim"
}

eventually() {
    local -r deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

# prints PATTERN COMMAND...
prints() {
    local -r pattern=$1
    shift
    [[ $("$@") =~ $pattern ]]
}

# The calls below go to `url`, through the command in `client`, with `token` unless it is empty.
url='' token='' client=(curl)

call() {
    local -r path=$1
    shift
    "${client[@]}" --silent --noproxy '*' --max-time 90 --write-out ' status %{http_code}' \
        ${token:+--oauth2-bearer "$token"} "$@" "$url$path"
}

answers() {
    prints "status $1\$" call /v1/models
}

trains() {
    prints 'status 201$' call '/v1/models/exams/train?algorithm=logistic_regression&target=passed&wait=60' \
        --data-binary $'hours,passed\n1,no\n2,no\n3,no\n4,yes\n5,no\n6,yes\n7,yes\n8,yes\n'
}

predicts() {
    prints '"predictions":\["yes"\]' call /v1/models/exams/predict --data '{"hours": 6.5}'
}
