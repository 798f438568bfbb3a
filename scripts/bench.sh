#!/bin/bash
# Installs the peers from conda-forge into BENCH_DIR, outside the checkout, and runs the
# benchmark. Usage: bench.sh FITD [WORKLOAD...]
set -euo pipefail

export FITD=$1
export BENCH_DIR=${BENCH_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/fitd-bench}
export PYTHONDONTWRITEBYTECODE=1 POLARS_MAX_THREADS=2
shift
scripts=$(dirname "$0")/bench
readonly scripts

install_peers() {
    local -r prefix=$BENCH_DIR/$1
    shift
    [[ -x $prefix/bin/python ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "The benchmark installs its peers with micromamba; put that on PATH first." >&2
        exit 1
    fi
    echo "Installing $* in $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

install_peers stock python=3.11 scikit-learn=1.9 onnxruntime skl2onnx fastapi uvicorn uvloop \
    httptools orjson pandas polars pyfim
install_peers intel scikit-learn-intelex=2025.11 scikit-learn=1.7 'libblas=*=*mkl'
cc -O2 -o "$BENCH_DIR/floor" "$scripts/floor.c" -lmicrohttpd
exec "$BENCH_DIR/stock/bin/python" "$scripts/main.py" "$@"
