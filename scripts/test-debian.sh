#!/bin/bash
# Runs the README's two commands on a commit, in a minimal system of a Debian release.
# The system and its build stay in FOLDER, so a second run compiles only what has changed.
set -euo pipefail

usage() {
    echo "usage, as root: $0 RELEASE COMMIT FOLDER" >&2
    exit 2
}

# Mounts and processes live in namespaces of their own. The host never sees a mount, so deleting
# FOLDER cannot reach its /dev or /proc, and the kernel removes them all however the command ends.
isolated() {
    unshare --mount --pid --fork --kill-child --mount-proc "$@"
}

bootstrap() {
    local mirror
    # shellcheck disable=SC2016 # the variable is apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    rm -rf --one-file-system "$root"
    isolated debootstrap --variant=minbase --include=make "$release" "$root" ${mirror:+"$mirror"}
    touch "$root/.bootstrapped"
}

# With an index of its own, git rewrites only the files that differ.
check_out() {
    mkdir -p "$root/fitd"
    GIT_INDEX_FILE=$root/fitd.index git --work-tree="$root/fitd" read-tree --reset -u "$commit"
}

enter() {
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount -t devpts -o newinstance devpts "$root/dev/pts"
    mount -t sysfs -o ro sysfs "$root/sys"
    cp /etc/hosts /etc/resolv.conf "$root/etc"
    env -i HOME=/root PATH=/usr/sbin:/usr/bin ${http_proxy:+"http_proxy=$http_proxy"} \
        ${CK_RUN_SUITE:+"CK_RUN_SUITE=$CK_RUN_SUITE"} \
        chroot "$root" bash -euo pipefail -c "$(declare -f run_demo); cd /fitd; run_demo; make test"
}

# The demo serves until it is stopped. It prints its line about Ctrl-C once everything has worked.
run_demo() {
    local line
    exec 3< <(FITD_LISTEN=127.0.0.1:0 exec setsid make demo)
    while IFS= read -r line <&3; do
        echo "$line"
        if [[ $line == Ctrl-C* ]]; then
            kill -- "-$!"
            return
        fi
    done
    return 1
}

(($# == 3 && EUID == 0)) || usage
release=$1
commit=$(git rev-parse --verify "$2^{commit}")
mkdir -p "$3"
root=$(realpath "$3")/$release
export root

[[ -e $root/.bootstrapped ]] || bootstrap
check_out
isolated bash -euo pipefail -c "$(declare -f enter run_demo); enter"
echo "make demo and make test pass on $release, at $commit."
