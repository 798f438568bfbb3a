#!/bin/bash
# deb.sh PROGRAM VERSION PACKAGE: builds the Debian package.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

readonly program=$1 version=$2 package=$3
architecture=$(dpkg --print-architecture)
folder=$(mktemp -d -t fitd-deb-XXXXXX)
trap 'rm -rf "$folder"' EXIT
readonly tree=$folder/debian/fitd

DESTDIR=$tree PREFIX=/usr SYSCONFDIR=/etc scripts/install.sh install "$program" >/dev/null
strip "$tree/usr/bin/fitd"
gzip -9n "$tree/usr/share/man/man8/fitd.8"
size=$(du -sk --apparent-size "$tree" | cut -f 1)

install -D -t "$tree/DEBIAN" scripts/debian/{postinst,prerm,postrm}
echo /etc/fitd/fitd.conf >"$tree/DEBIAN/conffiles"
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

# dpkg-shlibdeps runs only in a source package, but an empty one will do.
# It would accept any build of OpenBLAS, so the control file itself names the thread-safe one.
touch "$folder/debian/control"
libraries=$(cd "$folder" && dpkg-shlibdeps -xlibopenblas0 -O debian/fitd/usr/bin/fitd)
sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$architecture/" -e "s/@SIZE@/$size/" \
    -e "s/@LIBRARIES@/${libraries#shlibs:Depends=}/" scripts/debian/control >"$tree/DEBIAN/control"

dpkg-deb --root-owner-group --build "$tree" "$package" >/dev/null
echo "Built $package. To install and start it: sudo apt-get install $(realpath "$package")"
