#!/usr/bin/env bash
# Builds a small kernel from TREE, in FOLDER/objects, and makes it the kernel named `tree` in
# KERNELS. Nothing is written in TREE. Run from the top of topasim's tree.
# Usage: small.sh TREE FOLDER KERNELS
set -euo pipefail

fail() {
	echo "$*" >&2
	exit 1
}

[ -f "$1/arch/x86/events/intel/pt.c" ] ||
	fail "KERNEL=$1 is not a Linux source tree. Give one, as in 'make kernel KERNEL=~/linux'."
if [ -e "$1/.config" ] || [ -d "$1/include/config" ]; then
	fail "$1 has been configured in place, and Linux then refuses to be built elsewhere.
Give its own image to 'topasim boot --kernel', or use a clean tree such as a git worktree."
fi
.ci/deps kernel
mkdir -p "$2" "$3"
tree=$(realpath "$1")
kernels=$(realpath "$3")
# Each tree has its own objects, so that going back to one is quick.
objects=$(realpath "$2")/$(basename "$tree")-$(cksum <<<"$tree" | cut -d' ' -f1)
[[ ! $tree$objects =~ [[:space:]:] ]] ||
	fail "Linux cannot be built where a path has a space or a colon: $tree, $objects"
wanted=$(realpath "$(dirname "$0")/small.config")
image=$objects/arch/x86/boot/bzImage

# The flags that topasim is built with are not the kernel's.
unset CC CFLAGS CPPFLAGS LDFLAGS MAKEFLAGS MAKELEVEL MFLAGS Q
# Only the files of perf and of the PMU's drivers get debugging information, which keeps the link
# and the extraction of types short. Their names are not all valid in a shell.
with_types=()
for name in core ring_buffer callchain pt bts ds lbr; do
	with_types+=("CFLAGS_$name.o=-g")
done

kernel_make() {
	env "${with_types[@]}" make -s -C "$tree" O="$objects" -j"${JOBS:-$(nproc)}" "$@"
}

# A configuration that the user has changed, with menuconfig for instance, stays.
if ! cmp -s "$wanted" "$objects/small.config"; then
	echo "  CONFIG   Linux in $tree; the first build takes several minutes"
	mkdir -p "$objects"
	kernel_make KCONFIG_ALLCONFIG="$wanted" allnoconfig
	cp "$wanted" "$objects/small.config"
fi
kernel_make bzImage modules
if [ "$image" -nt "$image.btf" ]; then
	pahole --btf_encode_detached "$image.new" --skip_encoding_btf_vars "$objects/vmlinux"
	mv "$image.new" "$image.btf"
fi
mkdir -p "$kernels/tree"
ln -sfn "$image" "$kernels/tree/vmlinuz"
ln -sfn "$objects" "$kernels/tree/build"
echo "Built Linux $(<"$objects/include/config/kernel.release"). Run it with: topasim boot --kernel tree -- COMMAND"
