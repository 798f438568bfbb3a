#!/bin/bash
# conda-install.sh FOLDER PACKAGE...
# Installs tools that Debian lacks from conda-forge into FOLDER, with micromamba.
# It does nothing if the folder already has exactly these packages.
set -euo pipefail

folder=$(realpath -m "$1")
readonly folder packages=("${@:2}") package_list=$folder/installed

[[ -f $package_list && $(<"$package_list") == "${packages[*]}" ]] && exit
if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install ${packages[*]} from conda-forge." >&2
    exit 1
fi
micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    "${packages[@]}"
echo "${packages[*]}" >"$package_list"
