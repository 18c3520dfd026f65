#!/usr/bin/env bash
# Builds qemu-x86_64 with plugins, and keeps the plugin header of the same source beside it.
set -euo pipefail
. sim/shims/qemu/recipe.sh

target_options=(--target-list=x86_64-linux-user --enable-plugins)
qemu_begin user
qemu_unpack qemu
qemu_configure
qemu_compile qemu-x86_64
qemu_finish "$objects/qemu-x86_64" "$(find "$source/include" -name qemu-plugin.h)"
rm -rf "$work"
