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

# check_with_planted_faults SCRIPT COUNT WORDS <SOURCE
# A check that no longer sees faults would pass for ever. So the script first runs on a source with
# COUNT known faults, and must print a line with WORDS for each. Then it runs on the real tree.
check_with_planted_faults() {
    local -r script=$PWD/$1 planted=$2 words=$3
    local tree found
    tree=$(mktemp -d)
    mkdir -p "$tree/src/algo" "$tree/include"
    cat >"$tree/src/algo/wrong.c"
    found=$(cd "$tree" && "$script" 2>&1 | grep -cE "$words")
    rm -r "$tree"
    if ((found != planted)); then
        echo "$1 found $found of $planted planted faults" >&2
        return 1
    fi
    "$script"
}

check_layers() {
    check_with_planted_faults scripts/check-layers.sh 4 'may not use' <<'END'
#include "fitd/http/http.h"
#include <sqlite3.h>
#include "../table/cells.h"
#include "math/kernels/simd.h"
#include "fitd/math/rng.h"
END
}

check_names() {
    check_with_planted_faults scripts/check-names.sh 4 'is defined in|must be named' <<'END'
typedef struct {
    struct { int x; } inner;
} First;
typedef bool (*First)(void);
struct Second {
};
typedef uint32_t Second;
typedef struct Opaque Opaque;
struct Opaque {
};
enum { MOST_ROWS, AT_LEAST_ONE, ALMOST_FULL };
END
}

# The JavaScript and Python runners succeed when a test is skipped, so those tests may not skip.
check_no_skips() {
    grep -rnE --include='*.js' --include='*.py' --exclude-dir=node_modules \
        '\.(skip|todo)\b|\b(skip|todo):|[sS]kip(Test|If|Unless)' tests/clients
    (($? == 1))
}

# With its default of 225,000 nodes for each function, the analyser would take half of CI's time.
check_tidy() {
    local -a files
    read -ra files <<<"${FILES:-src tests scripts}"
    find "${files[@]}" -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- -fno-caret-diagnostics \
            -Xclang -analyzer-config -Xclang max-nodes=30000 "$@"
}

check clang-format check_format
check shellcheck shellcheck scripts/*.sh scripts/debian/p* tests/install/*.sh .ci/run
readonly python_folders=(scripts tests/clients/triton tests/clients/peers)
check black black --check --quiet --line-length 100 "${python_folders[@]}"
check flake8 flake8 --max-line-length 100 --extend-ignore E203 "${python_folders[@]}"
readonly mypy=(mypy --strict --ignore-missing-imports --cache-dir build/mypy)
check "mypy bench" "${mypy[@]}" scripts/bench scripts/soak.py
check "mypy reference" "${mypy[@]}" scripts/reference
readonly node_tools=tests/clients/node_modules/.bin
check prettier $node_tools/prettier --log-level warn --check src/console src/api/openapi \
    tests/clients
check eslint $node_tools/eslint --config tests/clients/eslint.config.js src/console tests/clients
check tsc $node_tools/tsc --project tests/clients
check layers check_layers
check names check_names
check skips check_no_skips
check clang-tidy check_tidy "$@"

if ((${#failed[@]} > 0)); then
    echo "Failed: ${failed[*]}" >&2
    exit 1
fi
