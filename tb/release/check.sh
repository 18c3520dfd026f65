#!/usr/bin/env bash
# Builds and tests a source archive as a newcomer would: in a fresh root of a Debian release that
# holds only make, and sudo if wanted. Then runs the README's commands, from the tree and from an
# installed prefix. Needs root. All mounts are in a private namespace, and end with it.
# Usage: tb/release/check.sh ARCHIVE FOLDER RELEASE root|sudo [GOAL...]
set -euo pipefail

archive=$1
folder=$2
release=$3
account=$4
shift 4

fail() {
	echo "$*" >&2
	exit 2
}

case $release in
12) release=bookworm ;;
13) release=trixie ;;
esac
[[ $release =~ ^[a-z]+$ ]] || fail 'RELEASE must be 12, 13, or the codename of a Debian release.'
[[ $account =~ ^(root|sudo)$ ]] || fail 'ACCOUNT must be root or sudo.'
[ "$(id -u)" = 0 ] || fail 'debootstrap and chroot need root: run this with sudo.'

if [ ! "${PRIVATE_MOUNTS-}" ]; then
	root=$folder/$release-$account
	rm -rf --one-file-system "$root"
	mkdir -p "$root"
	root=$(realpath "$root")
	PRIVATE_MOUNTS=$root unshare --mount --propagation private --pid --fork --kill-child --mount-proc \
		"$0" "$archive" "$folder" "$release" "$account" "$@" ||
		{ echo "FAILED: $release as $account. Its root is kept in $root" >&2 && exit 1; }
	rm -rf --one-file-system "$root"
	exit
fi

root=$PRIVATE_MOUNTS
packages='make'
[ "$account" = root ] || packages+=,sudo
echo "  ROOT     $release"
PATH=$PATH:/usr/sbin
debootstrap --variant=minbase --include=$packages "$release" "$root" \
	"$(sim/tools/install/apt.sh mirror)" >"$root.log" 2>&1 || { tail "$root.log" && exit 1; }

# sudo needs a mount that honours set-user-ID.
mount --bind -o suid,dev,exec "$root" "$root"
mount -t proc proc "$root/proc"
mount --rbind /sys "$root/sys"
mount --rbind /dev "$root/dev"
cp /etc/hosts "$root/etc"
# The root reaches the archive as this system does.
apt-config dump | grep -E '^Acquire::(https?::Proxy|Check-)' >"$root/etc/apt/apt.conf.d/99host" || true
# As in a container, no package may start a service.
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"

user=root
if [ "$account" = sudo ]; then
	user=newcomer
	chroot "$root" useradd --create-home $user
	echo "$user ALL=(ALL) NOPASSWD: ALL" >"$root/etc/sudoers.d/$user"
fi
install -m 644 "$archive" "$root/tmp/topasim.tar.gz"
install tb/release/newcomer.sh "$root/tmp"
chroot "$root" env -i PATH=/usr/sbin:/usr/bin \
	setpriv --reuid=$user --regid=$user --init-groups --reset-env /tmp/newcomer.sh "$@" </dev/null
echo "PASSED: $release as $account"
