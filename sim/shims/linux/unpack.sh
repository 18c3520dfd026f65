#!/usr/bin/env bash
# Unpacks files of a packaged kernel's source into FOLDER. The package is taken from /usr/src if it
# is installed, and otherwise from the archive, without installing it.
# Usage: sim/shims/linux/unpack.sh VERSION|system|newest FOLDER FILE...
set -euo pipefail

version=$1
folder=$2
shift 2
apt=sim/tools/install/apt.sh
# Between them, these carry every kernel that the shim is tested with.
debian_suites=(bookworm trixie trixie-backports)

fail() {
	echo "$1 \`make linux KERNEL=PATH\` takes a source tree." >&2
	exit 1
}

# Ubuntu spells 6.8 as 6.8.0.
archive_in() {
	compgen -G "$1/usr/src/linux-source-$2.tar.*" || compgen -G "$1/usr/src/linux-source-$2.0.tar.*"
}

newest_of() {
	sed -En 's/.*linux-source-([0-9]+\.[0-9]+).*/\1/p' | sort -V | tail -n 1
}

# That of this release, unless only others are installed.
system_version() {
	local installed own

	installed=$(compgen -G '/usr/src/linux-source-*.tar.*' | newest_of) || true
	own=$(apt-cache depends linux-source 2>/dev/null | newest_of) || true
	if [ "$installed" ] && ! archive_in '' "$own" >/dev/null; then
		echo "$installed"
	else
		echo "${own:-$($apt depends system linux-source | newest_of)}"
	fi
}

fetch() {
	local suite package

	for suite in system "$($apt release)"-{security,backports} "${debian_suites[@]}"; do
		package=$($apt search "$suite" "^linux-source-${version//./\\.}(\.0)?$" 2>/dev/null) || continue
		[ "$package" ] || continue
		echo "  FETCH    $package"
		$apt unpack "$suite" "$1" "$package"
		return
	done
	fail "The package linux-source-$version is not installed, and apt cannot find it."
}

case $version in
system) version=$(system_version) || true ;;
newest) version=$($apt search "${debian_suites[-1]}" '^linux-source-' | newest_of) || true ;;
esac
[ "$version" ] || fail "No kernel source is installed, and apt knows of none."

.ci/deps linux
rm -rf "$folder"
mkdir -p "$folder"
if ! archive=$(archive_in '' "$version"); then
	trap 'rm -rf "$folder.package"' EXIT
	fetch "$folder.package"
	archive=$(archive_in "$folder.package" "$version")
fi
top=$(basename "${archive%.tar.*}")
echo "  UNPACK   $top"
tar -xf "$archive" -C "$folder" --strip-components=1 --occurrence --no-same-owner "${@/#/$top/}"
