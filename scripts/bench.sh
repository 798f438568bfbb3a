#!/bin/bash
# Installs the peers from conda-forge into BENCH_DIR, outside the checkout, and runs a benchmark.
# Usage: bench.sh FITD speed [WORKLOAD...], or bench.sh FITD accuracy FOLDER [TABLE...]
set -euo pipefail

export FITD=$1
export BENCH_DIR=${BENCH_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/fitd-bench}
export PYTHONDONTWRITEBYTECODE=1 POLARS_MAX_THREADS=2
readonly benchmark=$2
shift 2
scripts=$(dirname "$0")/bench
readonly scripts

"$scripts/../conda-install.sh" "$BENCH_DIR/stock" python=3.11 scikit-learn=1.9 onnxruntime skl2onnx \
    fastapi uvicorn uvloop httptools orjson pandas polars pyfim lightgbm py-xgboost \
    'libxgboost=*=cpu*' catboost onnxmltools openpyxl treelite
if [[ $benchmark == accuracy ]]; then
    exec "$BENCH_DIR/stock/bin/python" "$scripts/accuracy.py" "$@"
fi
"$scripts/../conda-install.sh" "$BENCH_DIR/intel" scikit-learn-intelex=2025.11 scikit-learn=1.7 \
    'libblas=*=*mkl'
"$scripts/../conda-install.sh" "$BENCH_DIR/shap" shap
"$scripts/../conda-install.sh" "$BENCH_DIR/faiss" faiss-cpu 'libfaiss=*=*openblas*'
cc -O2 -o "$BENCH_DIR/null_server" "$scripts/null_server.c" -lmicrohttpd
exec "$BENCH_DIR/stock/bin/python" "$scripts/main.py" "$@"
