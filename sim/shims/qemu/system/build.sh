#!/usr/bin/env bash
# Builds qemu-system-x86_64 with the files of graft/ inside it, and keeps its firmware beside it.
# The objects stay, so that a change to those files costs seconds.
set -euo pipefail
. sim/shims/qemu/recipe.sh

graft=sim/shims/qemu/system/graft
target_options=(--target-list=x86_64-softmmu --without-default-devices --with-devices-x86_64=topasim
	--disable-plugins --disable-fdt --enable-virtfs --enable-attr)
devices=(I440FX VIRTIO_PCI VIRTIO_9P)

# A 9p request is then answered within the guest's own write, whatever the host's load.
in_place='#undef v9fs_co_run_in_worker
#define v9fs_co_run_in_worker(...) do { __VA_ARGS__; } while (0)'

prepare_source() {
	qemu_unpack qemu-system
	[[ $version == 10.0.* ]] || qemu_fail "topasim boot needs QEMU 10.0, and this is $version.
Give QEMU=PATH, a tree or an archive of 10.0." $UNAVAILABLE
	printf 'CONFIG_%s=y\n' "${devices[@]}" >"$source/configs/devices/x86_64-softmmu/topasim.mak"
	echo "subdir('topasim')" >>"$source/target/i386/tcg/system/meson.build"
	# The distribution takes out the UEFI images. None is used, but the build wants to see them.
	(cd "$source/pc-bios" && grep -o 'edk2-[a-z0-9_-]*\.fd' meson.build | sed 's/$/.bz2/' | xargs touch)
	echo "$in_place" >>"$source/hw/9pfs/coth.h"
}

# Only a file that differs is replaced, since ninja goes by times.
put() {
	local place=$source/target/i386/tcg/system/topasim/$1

	mkdir -p "${place%/*}"
	cat >"$work/new"
	cmp -s "$work/new" "$place" || mv "$work/new" "$place"
}

add_graft() {
	local file names wrapped

	for file in "$graft"/*.[ch]; do
		put "${file##*/}" <"$file"
	done
	names=$(cd $graft && printf "'%s', " *.c)
	wrapped=$(sed -n 's/^WRAP([^,]*, \([a-z0-9_]*\),.*/,--wrap=\1/p' "$graft"/*.c | tr -d '\n')
	put meson.build <<<"i386_system_ss.add(files($names),
  declare_dependency(link_args: ['-Wl$wrapped', '-ldl']))"
}

fetch_firmware() {
	local share=$work/firmware/usr/share

	[ -d "$share/qemu" ] || $apt unpack system "$work/firmware" seabios qemu-system-data ||
		qemu_fail "The firmware could not be fetched." $UNAVAILABLE
	cp "$share/doc/seabios/copyright" "$work/COPYING.seabios"
	firmware=("$share/seabios/bios-256k.bin" "$share/qemu/linuxboot_dma.bin" "$work/COPYING.seabios")
}

qemu_begin system "$0" "$graft"/*.[ch]
configuration=$(qemu_fingerprint <(echo "$work ${devices[*]} $in_place"))
if [ "$(cat "$work/configuration" 2>/dev/null)" = "$configuration" ]; then
	version=$(<"$source/VERSION")
	origin=$(<"$work/origin")
	qemu_fetch_python_modules
	add_graft
else
	rm -f "$work/configuration"
	prepare_source
	add_graft
	qemu_configure
	origin+=", with the files of topasim's $graft"
	echo "$origin" >"$work/origin"
	echo "$configuration" >"$work/configuration"
fi
fetch_firmware
qemu_compile qemu-system-x86_64
qemu_finish "$objects/qemu-system-x86_64" "${firmware[@]}"
