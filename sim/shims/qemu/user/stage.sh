#!/usr/bin/env bash
# Brings the emulator into the build folder, building it first if need be. Where none can be had,
# it says so, leaves none there, and succeeds. BUILD/qemu/staged changes whenever the emulator does.
# Usage: stage.sh BUILD
set -euo pipefail

build=$1
product=$QEMU_FOLDER/user
stage=$build/qemu
probe=sim/shims/qemu/user/probe/traits.c
readonly UNAVAILABLE=3

clear_stage() {
	rm -rf "$stage" "$build"/topasim-qemu{.so,-x86_64,-vdso.so,.traits}
	mkdir -p "$stage"
}

status=0
sim/shims/qemu/user/build.sh || status=$?
[ $status != 0 ] || .ci/deps qemu-plugin || status=$UNAVAILABLE
if [ $status = $UNAVAILABLE ]; then
	clear_stage
	echo none >"$stage/staged"
	cat >&2 <<-END
		note: there is no emulator, for the reason above. Real programs will be single-stepped,
		note: which is far slower, and \`topasim exec\` will not run. To get one, run make again once
		note: apt can reach its archive, or \`make QEMU=PATH\` with a source tree or archive of QEMU 7.2
		note: or later. See docs/install.md.
	END
	exit 0
fi
[ $status = 0 ] || exit $status

identity=$(cat "$product"/{fingerprint,ORIGIN} "$0" $probe | sha256sum)
if [ -x "$build/topasim-qemu-x86_64" ] && [ "$(cat "$stage/staged" 2>/dev/null)" = "$identity" ]; then
	exit 0
fi
clear_stage
cp "$product"/{qemu-plugin.h,COPYING,LICENSE,ORIGIN} "$stage"
cp "$product/qemu-x86_64" "$build/topasim-qemu-x86_64"
[ ! -f "$product/vdso.so" ] || cp "$product/vdso.so" "$build/topasim-qemu-vdso.so"

# shellcheck disable=SC2086 # CC may hold several words
${CC:-cc} -D_GNU_SOURCE $probe -o "$stage/probe"
if ! env -i FIRST= SECOND= "$build/topasim-qemu-x86_64" "$stage/probe" >"$build/topasim-qemu.traits"; then
	echo "The emulator in $product does not run here. Remove that folder to build it anew." >&2
	exit 1
fi
! grep -q misaligns-signal-stack "$build/topasim-qemu.traits" || cat >&2 <<-END
	warning: $(cut -d, -f1 "$product/ORIGIN") misaligns the stack of signal handlers, which can crash a correct
	warning: program. \`make QEMU=PATH\` with the source of QEMU 10.0 or later avoids that.
END
echo "-isystem $stage $(pkg-config --cflags-only-I glib-2.0 | sed 's/\(^\| \)-I/ -isystem /g')" >"$stage/flags"
echo "$identity" >"$stage/staged"
