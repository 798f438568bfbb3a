#!/bin/bash
# Installs the Debian packages of the named groups that are missing.
# With --check, or where there is no apt, it only names them, and fails if there are any.
set -euo pipefail

declare -rA packages_of=(
    [build]="gcc g++ libc6-dev pkg-config libcjson-dev libcsv-dev libglib2.0-dev libjs-chart.js
             liblapacke-dev libmicrohttpd-dev libonnx-dev libopenblas-pthread-dev libprotobuf-c-dev
             libsqlite3-dev libsystemd-dev libexpat1-dev libzip-dev protobuf-c-compiler
             libcurl4-openssl-dev zlib1g-dev"
    [test]="check curl jq openssl"
    [clients]="chromium curl openssl"
    [firefox]="curl firefox-esr openssl"
    [node]="nodejs npm"
    [replicas]="curl nginx prometheus sqlite3"
    [deb]="dpkg-dev"
    [test-debian]="debian-archive-keyring debootstrap git"
    [test-install]="curl groff-base jq openssl procps systemd"
    [demo]="curl jq"
    [coverage]="lcov"
    [fuzz]="clang libclang-rt-dev"
    [bench]="curl wrk"
    [soak]="python3"
    [lint]="black clang-format clang-tidy flake8 mypy python3-numpy shellcheck"
)

usage() {
    echo "usage: $0 [--check] GROUP...   (groups: ${!packages_of[*]})" >&2
    exit 2
}

is_installed() {
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

has_module() {
    pkg-config --exists "$1"
}

# Whether a program that includes this header links with these libraries.
links() {
    # shellcheck disable=SC2086 # each variable is a list of words
    ${CC:-cc} ${PROBE_FLAGS:-} -include "$1" -x c - -o /dev/null ${2:-} <<<'int main(void) {}'
}

# Other systems name their packages differently, so this looks for what a Debian package provides.
# If that is missing, this prints the name of the library or program.
name_if_absent() {
    local -r cc=${CC:-cc} cxx=${CXX:-g++}
    case $1 in
    gcc) command -v "${cc%% *}" >&2 || echo "a C compiler" ;;
    g++) command -v "${cxx%% *}" >&2 || echo "a C++ compiler" ;;
    libc6-dev) links stdio.h || echo "the C library" ;;
    libcjson-dev) has_module libcjson || echo cJSON ;;
    libcsv-dev) links csv.h -lcsv || echo libcsv ;;
    libexpat1-dev) has_module expat || echo Expat ;;
    libglib2.0-dev) has_module glib-2.0 || echo GLib ;;
    libjs-chart.js) [[ -f ${CHART_JS:-} ]] || echo "Chart.js 3 (set CHART_JS to its chart.min.js)" ;;
    liblapacke-dev) links lapacke.h || echo LAPACKE ;;
    libmicrohttpd-dev) has_module libmicrohttpd || echo libmicrohttpd ;;
    libonnx-dev) [[ -f ${ONNX_PROTO:-} ]] || echo "ONNX (set ONNX_PROTO to its onnx.proto)" ;;
    libopenblas-pthread-dev)
        links openblas_config.h "${BLAS_LIBS:--lopenblas}" ||
            echo "OpenBLAS for threads, with LAPACKE (or set BLAS_CFLAGS and BLAS_LIBS)"
        ;;
    libprotobuf-c-dev) has_module libprotobuf-c || echo protobuf-c ;;
    libsqlite3-dev) has_module sqlite3 || echo SQLite ;;
    libsystemd-dev) has_module libsystemd || echo libsystemd ;;
    libzip-dev) has_module libzip || echo libzip ;;
    protobuf-c-compiler) command -v protoc-c >&2 || echo "protobuf-c's compiler, protoc-c" ;;
    zlib1g-dev) has_module zlib || echo zlib ;;
    check) has_module check || echo Check ;;
    libcurl4-openssl-dev) has_module libcurl || echo libcurl ;;
    nodejs) command -v node >&2 || echo Node.js ;;
    groff-base) command -v groff >&2 || echo groff ;;
    procps) command -v ps >&2 || echo procps ;;
    systemd) command -v systemd-analyze >&2 || echo systemd ;;
    python3-numpy) python3 -c 'import numpy' || echo NumPy ;;
    libclang-rt-dev) ;; # part of clang elsewhere
    *) command -v "$1" >&2 || echo "$1" ;;
    esac 2>/dev/null
}

check_only=false
if [[ ${1:-} == --check ]]; then
    check_only=true
    shift
fi
(($# > 0)) || usage

wanted=()
for group in "$@"; do
    [[ -n ${packages_of[$group]:-} ]] || usage
    for package in ${packages_of[$group]}; do
        wanted+=("$package")
    done
done

if ! command -v apt-get >/dev/null; then
    absent=$(for package in "${wanted[@]}"; do name_if_absent "$package"; done)
    [[ -n $absent ]] || exit 0
    echo "There is no apt here. Install these, each library with its development files:" >&2
    echo "  ${absent//$'\n'/$'\n'  }" >&2
    exit 1
fi

missing=()
for package in "${wanted[@]}"; do
    is_installed "$package" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Missing packages: ${missing[*]}"
if $check_only; then
    echo "Install them with: $0 $*"
    exit 1
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    as_root=(sudo "${as_root[@]}")
fi

echo "Installing them with apt-get."
# One unreachable repository fails the update, though it may hold nothing that we need.
"${as_root[@]}" apt-get -qq update || echo "Trying the package lists that are here." >&2
"${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
    "${missing[@]}" >/dev/null

# Debian starts the servers that it installs, but the tests need only their programs.
for package in "${missing[@]}"; do
    if [[ $package =~ ^(nginx|prometheus)$ && -d /run/systemd/system ]]; then
        "${as_root[@]}" systemctl disable --now "$package"
    fi
done
