#!/usr/bin/env bash
# Fetches from the distribution's archive through package lists of our own. It needs no root,
# installs nothing, and leaves the system's sources and lists as they are.
#
# Usage: apt.sh release                             print this system's codename
#        apt.sh mirror                              print where it gets its packages
#        apt.sh search SUITE REGEX                  print the names of the packages that match
#        apt.sh depends SUITE PACKAGE               print the names of those that it depends on
#        apt.sh unpack SUITE FOLDER PACKAGE...      unpack binary packages into FOLDER
#        apt.sh source SUITE FOLDER PACKAGE         fetch the upstream archive, and print its path
#
# SUITE is one of that mirror's, such as trixie-backports, or `system` for all of the system's
# sources. The lists are kept in APT_LISTS.
set -euo pipefail

fail() {
	echo "$*" >&2
	exit 1
}

release() {
	# shellcheck disable=SC1091
	. /etc/os-release
	# Ubuntu's derivatives have codenames of their own, which its archive does not know.
	echo "${UBUNTU_CODENAME:-${DEBIAN_CODENAME:-${VERSION_CODENAME:-sid}}}"
}

# Prints the address of the distribution's own archive, and the file that names it. Only lists
# that have been fetched tell its origin; without them, the first source for this release serves.
# shellcheck disable=SC2016 # the fields are apt's
own_source() {
	local format='$(ORIGIN)|$(RELEASE)|$(REPO_URI) $(SOURCESENTRY)'
	local suites entry

	suites="($(release)|(old)*stable|testing|unstable|sid)"
	entry=$({
		apt-get indextargets --format "$format" 'Component: main' | grep -E '^(Debian|Ubuntu)\|'
		apt-get indextargets --format "$format" --no-release-info 'Component: main'
	} | sed -En "s/^[^|]*\|$suites\|//p" | sed -n 1p) || true
	[ "$entry" ] || fail "The system's apt sources name no archive for $(release)."
	echo "${entry%:*}"
}

# Arguments: deb or deb-src, and the suite.
sources_entry() {
	local entry keys address components=main

	entry=$(own_source) || exit
	keys=$(grep -iv '^ *#' "${entry#* }" | grep -ioE 'signed-by[=:] */[^] ]+' |
		grep -o '/.*' | sort -u | paste -sd,) || true
	if grep -q '^UBUNTU_CODENAME=' /etc/os-release; then
		components+=' universe'
	fi
	address=${entry%% *}
	# Debian keeps these suites beside its archive, and a debootstrap root does not list them.
	[[ $2 != *-security || $address != */debian/ ]] || address=${address%/}-security/
	echo "$1 ${keys:+[signed-by=$keys] }$address $2 $components"
}

# Runs a command, and shows what it said only if it fails.
quietly() {
	local said

	said=$("$@" 2>&1) || fail "$said"
}

# Fills `options` for apt, and brings the lists up to date. Arguments as for sources_entry.
open_lists() {
	local lists=${APT_LISTS:-build/apt}/$2-$1

	[[ $2 =~ ^[a-z][a-z0-9.-]*$ ]] || fail "\"$2\" is not the name of a suite."
	mkdir -p "$lists/lists/partial"
	lists=$(realpath "$lists")
	exec 9>"$lists/lock"
	flock 9
	# The system's hooks would refresh its own databases from these lists.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$lists/apt.conf"
	options=(-c "$lists/apt.conf" -o "Dir::State::Lists=$lists/lists" -o "Dir::Cache=$lists"
		-o Dir::Cache::pkgcache=pkgcache.bin -o Dir::State::status=/dev/null
		-o Acquire::Languages=none -o Acquire::Retries=1 -o Acquire::http::Timeout=20)
	if [ "$2" != system ]; then
		sources_entry "$1" "$2" >"$lists/sources.list"
		options+=(-o "Dir::Etc::SourceList=$lists/sources.list" -o Dir::Etc::SourceParts=-
			-o APT::Update::Error-Mode=any)
	fi
	[ ! "$(find "$lists" -maxdepth 1 -name updated -mmin -60)" ] || return 0
	if [ "$2" = system ]; then
		# Other vendors' sources may be out of reach. A package that is missed says so later.
		apt-get "${options[@]}" update >/dev/null 2>&1 || return 0
	else
		quietly apt-get "${options[@]}" -qq update
	fi
	touch "$lists/updated"
}

enter_scratch_folder() {
	mkdir -p "$1"
	folder=$(realpath "$1")
	scratch=$(mktemp -d "$folder/download.XXXXXX")
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch"
}

command -v apt-get >/dev/null || fail "This system has no apt."

case ${1-}:$# in
release:1) release ;;
mirror:1) own_source | cut -d' ' -f1 ;;
search:3)
	open_lists deb "$2"
	apt-cache "${options[@]}" pkgnames | { grep -E -- "$3" || true; } | sort -V
	;;
depends:3)
	open_lists deb "$2"
	apt-cache "${options[@]}" depends -- "$3" | sed -n 's/^ *|\?Depends: \([^<]*\)$/\1/p'
	;;
unpack:[4-9] | unpack:??)
	open_lists deb "$2"
	enter_scratch_folder "$3"
	quietly apt-get "${options[@]}" -qq download -- "${@:4}"
	for package in *.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --no-same-owner --keep-directory-symlink -C "$folder"
	done
	;;
source:4)
	open_lists deb-src "$2"
	enter_scratch_folder "$3"
	quietly apt-get "${options[@]}" -qq source --download-only --tar-only -- "$4"
	for archive in *.orig.tar.{xz,gz,bz2}; do
		[ ! -f "$archive" ] || { mv "$archive" "$folder" && echo "$folder/$archive" && exit; }
	done
	fail "The source package $4 has no upstream archive."
	;;
*)
	sed -n '/^# Usage/,/^#$/s/^# //p' "$0" >&2
	exit 2
	;;
esac
