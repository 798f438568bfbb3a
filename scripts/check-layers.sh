#!/bin/bash
# Fails if a source includes a layer or a library that its own layer may not use.
# It checks the tree in the current folder.
set -euo pipefail

# Every layer may also use itself, base, GLib and the C library. main.c belongs to daemon.
declare -rA may_use=(
    [daemon]="api http service math libsystemd"
    [api]="http service model table cJSON"
    [http]="libmicrohttpd zlib cJSON"
    [service]="store model table libcurl"
    [store]="SQLite"
    [model]="algo table math cJSON"
    [algo]="math protobuf-c"
    [table]="math libcsv libzip Expat"
    [math]="OpenBLAS intrinsics"
    [base]="cJSON zlib"
)

# Sets `layer` to the layer that a path lies in.
find_layer() {
    layer=daemon
    if [[ $1 =~ ^(src|include/fitd)/([^/]+)/ ]]; then
        layer=${BASH_REMATCH[2]}
    fi
}

# Sets `owner` to the layer or library of a header that a file includes.
find_owner() {
    local -r file=$1 header=$2
    local layer
    case $header in
    fitd/base/document.h) layer=cJSON ;; # its functions return cJSON's trees
    fitd/*) find_layer "include/$header" ;;
    ../*) find_layer "$(realpath -m --relative-to=. "${file%/*}/$header")" ;;
    *cJSON*.h) layer=cJSON ;;
    microhttpd.h) layer=libmicrohttpd ;;
    sqlite3*.h) layer=SQLite ;;
    systemd/*) layer=libsystemd ;;
    curl/*) layer=libcurl ;;
    csv.h) layer=libcsv ;;
    zip.h) layer=libzip ;;
    expat.h) layer=Expat ;;
    *.pb-c.h | protobuf-c/*) layer=protobuf-c ;;
    zlib.h) layer=zlib ;;
    cblas.h | lapack*.h | openblas*.h) layer=OpenBLAS ;;
    *intrin.h | arm_neon.h) layer=intrinsics ;;
    *) layer=base ;;
    esac
    if [[ -n ${may_use[${header%%/*}]:-} && $header == */* ]]; then
        layer=${header%%/*}
        # Only a layer's own sources may include its private headers.
        [[ $file == src/$layer/* || $file == src/main.c ]] || layer="the private headers of $layer"
    fi
    owner=$layer
}

includes=$(grep -rnoE '^\s*#\s*include\s*[<"][^>"]+' src include)
status=0
while IFS=: read -r file line directive; do
    header=${directive##*[<\"]}
    find_layer "$file"
    find_owner "$file" "$header"
    if [[ -z ${may_use[$layer]:-} ]]; then
        echo "$file:$line: the layer $layer is not listed in $0" >&2
        status=1
    elif [[ " $layer base ${may_use[$layer]} " != *" $owner "* ]]; then
        echo "$file:$line: $layer may not use $owner ($header)" >&2
        status=1
    fi
done <<<"$includes"

# A routine that blas.h does not wrap would escape its limit on callers.
while IFS=: read -r file line routine; do
    if ! grep -q "^#define $routine(" include/fitd/math/blas.h; then
        echo "$file:$line: list $routine in include/fitd/math/blas.h" >&2
        status=1
    fi
done < <(grep -rnoP '\b(cblas|LAPACKE?)_(?!set_nancheck)[a-z]\w*(?=\()' src include)
exit $status
