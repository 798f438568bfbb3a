#!/bin/bash
# Runs every static check, and fails if any does. The arguments are the compiler's flags.
# `make lint` supplies them. FILES, if set, names the files and folders for clang-tidy.
# shellcheck disable=SC2317 # the checks are called through `check`
set -uo pipefail
cd "$(dirname "$0")/.." || exit

failed=()

check() {
    local -r name=$1
    shift
    echo "  LINT $name"
    "$@" || failed+=("$name")
}

check_format() {
    find src include tests scripts \( -name '*.[ch]' -o -name '*.cc' \) \
        -exec clang-format --dry-run --Werror {} +
}

# A check that has stopped seeing faults would pass for ever, so it is shown some first.
check_layers() {
    local -r script=$PWD/scripts/check-layers.sh
    local tree faults
    tree=$(mktemp -d)
    mkdir -p "$tree/src/algo" "$tree/include"
    printf '#include %s\n' '"fitd/http/http.h"' '<sqlite3.h>' '"../table/cells.h"' \
        '"math/kernels/simd.h"' '"fitd/math/rng.h"' >"$tree/src/algo/wrong.c"
    faults=$(cd "$tree" && "$script" 2>&1 | grep -c 'may not use')
    rm -r "$tree"
    if ((faults != 4)); then
        echo "the layer check found $faults of 4 planted faults" >&2
        return 1
    fi
    "$script"
}

check_tidy() {
    local -a files
    read -ra files <<<"${FILES:-src tests scripts}"
    find "${files[@]}" -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- -fno-caret-diagnostics "$@"
}

check clang-format check_format
check shellcheck shellcheck scripts/*.sh scripts/debian/p* tests/install/*.sh .ci/run
check black black --check --quiet --line-length 100 scripts tests/clients/triton
check flake8 flake8 --max-line-length 100 --extend-ignore E203 scripts tests/clients/triton
check mypy mypy --strict --ignore-missing-imports --cache-dir build/mypy scripts/bench \
    scripts/soak.py
readonly node_tools=tests/clients/node_modules/.bin
check prettier $node_tools/prettier --log-level warn --check src/console src/api/openapi \
    tests/clients
check eslint $node_tools/eslint --config tests/clients/eslint.config.js src/console tests/clients
check tsc $node_tools/tsc --project tests/clients
check layers check_layers
check clang-tidy check_tidy "$@"

if ((${#failed[@]} > 0)); then
    echo "Failed: ${failed[*]}" >&2
    exit 1
fi
