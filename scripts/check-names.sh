#!/bin/bash
# Fails if a type name is defined more than once, or if a limit is not named with MAX_ or MIN_.
# It checks src and include in the current folder.
set -euo pipefail

# Each pattern matches the name in one form of definition. `typedef struct Name Name;` only
# declares a type, so it matches none.
readonly with_body='typedef (?:struct|union|enum) [\w ]*(\{(?:[^{}]++|(?-1))*\}) \K\w+'
readonly tag='^ *(?:struct|union|enum) \K\w+(?= \{)'
readonly function_pointer='typedef [^;{(]*\(\*\K\w+'
readonly alias='typedef (?!struct (\w+) \g-1;)[^;{(]*?\K\w+(?=;|\[| __attribute__)'

search() {
    grep --recursive --include='*.[ch]' --include='*.cc' --perl-regexp "$@" src include
}

repeated_types=$(
    search --null-data --only-matching "(?m)$with_body|$tag|$function_pointer|$alias" |
        tr '\0' '\n' | sort |
        awk -F: '{ files[$2] = files[$2] " " $1; count[$2]++ }
            END { for (name in count) if (count[name] > 1) print name " is defined in" files[name] }' |
        sort
)
misnamed_limits=$(
    { search --line-number --only-matching '\w*(?<![A-Z])(MOST|LEAST)_\w*' || (($? == 1)); } |
        sed 's/$/ must be named with MAX_ or MIN_/'
)

if [[ -n $repeated_types$misnamed_limits ]]; then
    printf '%s\n' "$repeated_types" "$misnamed_limits" | grep . >&2
    exit 1
fi
