#!/usr/bin/env bash
# What a hosted driver was built from. `name` prints a C file that says so. `changes` tells the user
# of changes to the tree that are not in the FILEs, and so not in the driver. It only reads the tree.
# Usage: [PACKAGED=FOLDER] sim/shims/linux/source.sh name|changes TREE FILE...
set -euo pipefail

action=$1
tree=$(realpath -- "$2")
shift 2

version_of() {
	awk '$2 == "=" { field[$1] = $3 } NR == 10 { exit }
		END { if (field["VERSION"]) print field["VERSION"] "." field["PATCHLEVEL"] "." field["SUBLEVEL"] field["EXTRAVERSION"] }' \
		"$1/Makefile" 2>/dev/null || true
}

in_git() {
	[ -e "$tree/.git" ] && git -C "$tree" --no-optional-locks -c core.quotePath=false "$@" 2>/dev/null
}

name() {
	local version commit sum

	version=$(version_of "$tree")
	commit=$(in_git rev-parse --short=12 HEAD) || commit=
	sum=$(sha256sum <"$tree/$1" | cut -c1-12)
	echo 'const char shim_source[] = {'
	printf '%s' "Linux ${version:-of unknown version}${commit:+ at commit $commit}, $(basename "$1") with SHA-256 $sum, in $tree" |
		od -An -v -td1 | sed 's/[0-9] /&,/g; s/$/,/'
	echo '0 };'
}

# Since the upstream branch, or else the last release, or else the first commit.
changed_in_git() {
	local base

	base=$(in_git merge-base HEAD '@{upstream}' || in_git describe --tags --abbrev=0 --match 'v[0-9]*' ||
		in_git rev-list --max-parents=0 HEAD | tail -n 1) || return
	# Unlike `git diff`, this leaves the index as it is.
	in_git diff-tree -r --name-only "$base" HEAD
	in_git status --porcelain --untracked-files=no --no-renames | cut -c4-
}

# A copy or an archive's files have much the same time, and a few files are at hand to compare with.
changed_in_folder() {
	local version packaged made

	version=$(version_of "$tree")
	for packaged in "${PACKAGED:-.}"/*/source; do
		[[ $version && $(version_of "$packaged") == "$version" ]] || continue
		(cd "$packaged" && find . -type f -printf '%P\n') | while read -r file; do
			[ ! -f "$tree/$file" ] || cmp -s "$packaged/$file" "$tree/$file" || echo "$file"
		done
	done
	made=$(stat -c %Y "$tree/Makefile" 2>/dev/null) || return 0
	(cd "$tree" && find kernel/events arch/x86/events arch/x86/include/asm/perf_event.h include/{,uapi/}linux/perf_event.h \
		-name '*.[ch]' -newermt "@$((made + 600))" 2>/dev/null) || true
}

changes() {
	local others count

	others=$({ changed_in_git || changed_in_folder; } | sort -u | grep -vxFf <(printf '%s\n' "$@")) || true
	if [ -z "$others" ]; then
		[ -e "$tree/.git" ] ||
			echo "note: only $(basename "$1") and its headers are hosted; a change to any other file runs only under \`topasim boot\`." >&2
		return
	fi
	count=$(wc -l <<<"$others")
	{
		echo "note: the hosted driver lacks the changes to these files, which run only under \`topasim boot\`, after \`make kernel KERNEL=TREE\`:"
		sed -n '1,8s/^/    /p' <<<"$others"
		((count <= 8)) || echo "    and $((count - 8)) more"
	} >&2
}

case $action in
name) name "$@" ;;
changes) changes "$@" ;;
esac
