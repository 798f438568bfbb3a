#!/bin/bash
# Runs the fuzzer that `make fuzz` built: every target at once or FUZZ_TARGET alone, for
# FUZZ_SECONDS. The corpus and the logs are kept beside the fuzzer. An input that fails is left
# among the committed ones, where `make test` replays it.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly fuzzer=$1 inputs=tests/fuzz/inputs

fuzz() {
    local -r target=$1
    local -r corpus=${fuzzer%/*}/corpus/$target log=${fuzzer%/*}/$target.log
    mkdir -p "$corpus"
    if FUZZ_TARGET=$target FUZZ_CORPUS=$corpus G_SLICE=always-malloc G_DEBUG=fatal-criticals \
        "$fuzzer" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=10 -max_len=8192 -len_control=20 \
        -dict="tests/fuzz/words/$target.dict" -artifact_prefix="$inputs/$target/" \
        "$corpus" "$inputs/$target" >"$log" 2>&1; then
        echo "$target: $(grep -w DONE "$log")"
    else
        echo "$target failed; see $log"
        grep -E 'does not hold|SUMMARY|Test unit written' "$log"
        return 1
    fi
}

runs=()
for folder in "$inputs"/${FUZZ_TARGET:-*}; do
    if [[ ! -d $folder ]]; then
        echo "There is no target ${folder##*/}. The folders of $inputs name them." >&2
        exit 2
    fi
    fuzz "${folder##*/}" &
    runs+=($!)
done

# Background jobs of a script ignore Ctrl-C, but libFuzzer sets its own handler and stops.
status=0
for run in "${runs[@]}"; do
    wait "$run" || status=1
done
exit "$status"
