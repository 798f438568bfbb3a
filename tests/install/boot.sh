#!/bin/bash
# boot.sh FOLDER: becomes a throw-away systemd, as process 1 of new namespaces. FOLDER/cgroup is
# its cgroup hierarchy. It sees the machine's files through an overlay, so no write reaches them.
set -euo pipefail

readonly folder=$1
readonly root=$folder/root

mkdir "$root"
mount -t tmpfs -o mode=755 tmpfs "$root"
cd "$root"
mkdir -p dev proc run sys tmp var/{lib/dpkg,log,tmp} root .layers/{etc,usr,dpkg}/{upper,work}
chmod 1777 tmp var/tmp
ln -s ../run var/run
for lower in /etc /usr /var/lib/dpkg; do
    layer=$root/.layers/${lower##*/}
    mkdir -p ".$lower"
    mount -t overlay -o "lowerdir=$lower,upperdir=$layer/upper,workdir=$layer/work" overlay ".$lower"
done
find / -maxdepth 1 -lname 'usr/*' -exec cp -P {} . \;

mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty} dev
touch dev/console
mkdir dev/pts dev/shm
mount -t devpts -o newinstance devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t tmpfs -o mode=755 tmpfs sys
mkdir -p sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs sys/fs/cgroup
mkdir sys/fs/cgroup/systemd
mount --bind "$folder/cgroup" sys/fs/cgroup/systemd
mount -o remount,ro sys/fs/cgroup
mount -o remount,ro sys

# None of the machine's units may start: only the journal, and what the test installs.
mkdir .units
mv usr/lib/systemd/system/systemd-journald.{service,socket} .units
rm -rf {etc,usr/lib,usr/local/lib}/systemd/system{,-generators} etc/fitd usr/sbin/policy-rc.d
mkdir etc/systemd/system
mv .units usr/lib/systemd/system
printf '[Journal]\nReadKMsg=no\nAudit=\n' >etc/systemd/journald.conf
for target in sysinit basic sockets multi-user; do
    printf '[Unit]\nWants=systemd-journald.service\n' >"usr/lib/systemd/system/$target.target"
done

mkdir .old
pivot_root . .old
umount --lazy /.old
mount --make-rshared / # credentials are mounted elsewhere, and must propagate
exec env -i container=test /lib/systemd/systemd --system --unit=multi-user.target
