#!/usr/bin/env bash
# Packs the source into FOLDER/NAME.tar.gz. Run from the top of the tree.
# Usage: dist.sh NAME FOLDER
set -euo pipefail

archive=$2/$1.tar.gz
trap 'rm -f "$archive.part"' EXIT

# An unpacked archive has no history to say which files belong.
list_sources() {
	if [ -e .git ] && git ls-files -z 2>/dev/null; then
		return
	fi
	find .ci .clang-* .github .gitignore LICENSE Makefile README.md docs driver rtl sim tb waves \
		! -type d -print0
}

list_sources | LC_ALL=C sort -z |
	tar --create --gzip --file "$archive.part" --transform "s|^|$1/|S" --owner=0 --group=0 \
		--numeric-owner --mode=u+w,go=rX --null --files-from -
mv "$archive.part" "$archive"
echo "$archive"
