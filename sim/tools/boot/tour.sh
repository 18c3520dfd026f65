#!/bin/sh
# Traces a program and the kernel under it, on a stock kernel, and shows perf's decode.
# Usage: tour.sh TOPASIM VERSION FOLDER
set -eu

topasim=$(realpath "$1") version=$2
mkdir -p "$3"
cd "$3"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

boot() {
	printf '\n$ topasim boot --kernel %s -- %s\n' "$version" "$*"
	"$topasim" boot --kernel "$version" -- "$@" </dev/null
}

echo "The first boot takes some seconds. It is saved, and later runs start from there."
boot grep -H . /proc/sys/kernel/osrelease /sys/devices/intel_pt/caps/topa_output
rm -rf perf.data
boot perf record --kcore --no-bpf-event -N -o perf.data -e intel_pt// -- uname
show sh -c 'perf script --itrace=b -F ip,sym,addr | grep -A7 -m1 "=>.*__x64_sys_newuname"'
