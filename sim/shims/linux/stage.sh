#!/usr/bin/env bash
# Links kernel files into FOLDER at their places in the tree, and gives them an empty header for
# each include that the shim stands in for.
# Usage: sim/shims/linux/stage.sh TREE FOLDER FILE...
set -euo pipefail

tree=$1
folder=$2
shift 2

for file; do
	if [ ! -f "$tree/$file" ]; then
		echo "$tree has no $file" >&2
		exit 1
	fi
done

rm -rf "$folder"
mkdir -p "$folder/empty"
for file; do
	mkdir -p "$folder/$(dirname "$file")"
	ln -sr "$tree/$file" "$folder/$file"
	sed -n 's|^#include <\([a-z0-9_/-]*\.h\)>.*|\1|p' "$tree/$file" | while read -r header; do
		mkdir -p "$folder/empty/$(dirname "$header")"
		: >"$folder/empty/$header"
	done
done
mkdir -p "$folder/arch/x86/events"
: >"$folder/arch/x86/events/perf_event.h"
