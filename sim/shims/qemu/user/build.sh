#!/usr/bin/env bash
# Builds qemu-x86_64 with plugins. The plugin header and the vDSO of the same source go beside it.
set -euo pipefail
. sim/shims/qemu/recipe.sh

target_options=(--target-list=x86_64-linux-user --enable-plugins)
added=sim/shims/qemu/user/added
qemu_begin user $added/*
qemu_unpack qemu
cp $added/*.[ch] "$source/linux-user/x86_64"
cat $added/meson.build >>"$source/linux-user/x86_64/meson.build"
qemu_configure
qemu_compile qemu-x86_64
rm -f "$product/vdso.so"
mapfile -t companions < <(find "$source" -name qemu-plugin.h -o -path '*/x86_64/vdso.so')
qemu_finish "$objects/qemu-x86_64" "${companions[@]}"
rm -rf "$work"
