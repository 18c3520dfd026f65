# shellcheck shell=bash
# How each emulator is built from QEMU's source. A target's script reads this file, from the top of
# the tree, lists its own options for configure in `target_options`, and calls qemu_begin,
# qemu_unpack, qemu_configure, qemu_compile and qemu_finish.
#
# QEMU_FOLDER holds one source and all that is made from it:
#   archive/, python/     the source as it was fetched, and the modules that its build needs
#   TARGET/               what was built: the program, its licence, and a note of its origin
#   TARGET.work/          that target's own copy of the source, and its objects
# QEMU is the user's tree or archive. If it is empty, the source is that of the suite QEMU_SUITE.

apt=sim/tools/install/apt.sh

# The status that says that this system cannot supply the source or the tools.
readonly UNAVAILABLE=3
readonly OLDEST_QEMU=7.2

common_options=(--without-default-features --enable-tcg --disable-docs --disable-tools
	--disable-werror --disable-debug-info --disable-install-blobs --disable-qom-cast-debug
	--enable-trace-backends=nop)
target_options=()

# The flags that topasim is built with are not the emulator's, so a change to them costs nothing.
unset CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS MAKELEVEL MFLAGS V DESTDIR PREFIX

qemu_fail() {
	echo "$1" >&2
	exit "${2-1}"
}

qemu_is_at_least() {
	printf '%s\n' "$1" "$version" | sort -CV
}

# Prints a line that changes with the options, the user's source, and the files given.
qemu_fingerprint() {
	{
		echo "${common_options[*]} ${target_options[*]}"
		cat /dev/null "$@"
		[ ! "$QEMU" ] || find -H "$QEMU" \( -name .git -o -path "$QEMU/build" \) -prune -o \
			-type f -printf '%P %s %T@\n' | LC_ALL=C sort
	} | sha256sum
}

# Arguments: the target's name, and the files of ours that go into it. Sets `product`,
# `source` and `objects`, three folders. Ends the script if the product is up to date.
qemu_begin() {
	local target=$1
	shift

	[ "$QEMU" != no ] || qemu_fail "QEMU=no was given." $UNAVAILABLE
	QEMU=${QEMU/#\~\//$HOME/}
	[ ! "$QEMU" ] || QEMU=$(realpath -m -- "$QEMU")
	# What was built from a source may outlive it.
	if [ ! -e "$QEMU" ] && [ -f "$QEMU_FOLDER/$target/fingerprint" ] &&
		[ "$QEMU" ] && [ "$QEMU" = "$(<"$QEMU_FOLDER/path")" ]; then
		exit 0
	fi
	[ ! "$QEMU" ] || [ -f "$QEMU" ] || [ -f "$QEMU/linux-user/main.c" ] ||
		qemu_fail "QEMU=$QEMU is neither a QEMU source tree nor an archive of one."
	mkdir -p "$QEMU_FOLDER"
	QEMU_FOLDER=$(realpath "$QEMU_FOLDER")
	product=$QEMU_FOLDER/$target
	log=$product.log
	fingerprint=$(qemu_fingerprint "$@")
	# Several checkouts may share the folder.
	exec 8>"$product.lock"
	flock 8
	[ "$(cat "$product/fingerprint" 2>/dev/null)" != "$fingerprint" ] || exit 0

	work=$product.work
	if [[ $work =~ [^[:alnum:]/._+-] ]]; then
		# QEMU's build cannot bear a space or a colon in its path.
		work=$(mktemp -d)
		trap 'rm -rf "$work"' EXIT
	fi
	source=$work/source
	objects=$work/objects
	: >"$log"
}

# Sets `archive`.
qemu_fetch() {
	archive=$(compgen -G "$QEMU_FOLDER/archive/*.orig.tar.*") && return
	echo "  FETCH    qemu's source${QEMU_SUITE:+, from $QEMU_SUITE}"
	archive=$($apt source "$QEMU_SUITE" "$QEMU_FOLDER/archive" qemu) ||
		qemu_fail "QEMU's source package could not be fetched." $UNAVAILABLE
}

# Releases of QEMU bring these modules along, and distributions take them out. Should one be out of
# reach, the system's may serve, and configure says if it does not.
qemu_fetch_python_modules() {
	local module modules=(meson) python=$QEMU_FOLDER/python

	! compgen -G "$source/python/wheels/*.whl" >/dev/null || return 0
	! grep -qs pycotap "$source/pythondeps.toml" || modules+=(python3-pycotap)
	! grep -qs qemu.qmp "$source/pythondeps.toml" || modules+=(python3-qemu-qmp python3-wheel)
	for module in "${modules[@]}"; do
		[ -d "$python/usr/share/doc/$module" ] ||
			$apt unpack "$QEMU_SUITE" "$python" "$module" ||
			$apt unpack "${QEMU_SUITE%-backports}" "$python" "$module" || true
	done >>"$log" 2>&1
	ln -sfn "$python" "$work/python"
	export PYTHONPATH=$work/python/usr/lib/python3/dist-packages PATH=$work/python/usr/bin:$PATH
}

# Distributions also take out other machines' compiled device trees, which configure insists on.
qemu_stand_in_for_device_trees() {
	local tree

	for tree in "$source"/pc-bios/dtb/*.dts; do
		[ ! -f "$tree" ] || touch "${tree%.dts}.dtb"
	done
}

# Lays a fresh copy of the source in `source`, and sets `version`. The argument is the set of
# packages that the build needs, as .ci/deps names it.
qemu_unpack() {
	local archive=$QEMU

	exec 7>"$QEMU_FOLDER/fetch.lock"
	flock 7
	[ "$QEMU" ] || qemu_fetch
	.ci/deps "$1" || qemu_fail "The packages that build QEMU are missing." $UNAVAILABLE
	rm -rf "$source" "$objects"
	mkdir -p "$source" "$objects"
	if [ -d "$archive" ]; then
		tar -C "$archive" --exclude=.git --exclude=./build --exclude=./roms -c . | tar -xC "$source"
	else
		tar -xf "$archive" -C "$source" --strip-components=1 --no-same-owner \
			--anchored --no-wildcards-match-slash --exclude='*/roms'
	fi || qemu_fail "$archive could not be unpacked."
	[ -f "$source/linux-user/main.c" ] || qemu_fail "$archive does not hold QEMU's source."
	version=$(<"$source/VERSION")
	qemu_is_at_least $OLDEST_QEMU ||
		qemu_fail "$archive is QEMU $version, and topasim needs $OLDEST_QEMU or later."
	origin="QEMU $version, built from $(basename "$archive")${QEMU:+ as supplied}"
	[ "$QEMU" ] || origin+=" of the source package qemu in $QEMU_SUITE"
	qemu_stand_in_for_device_trees
	qemu_fetch_python_modules
	exec 7>&-
}

# A distribution's source that does not build here is one more way to have no emulator.
qemu_logged() {
	local status=$UNAVAILABLE

	[ ! "$QEMU" ] || status=1
	(cd "$objects" && "$@") >>"$log" 2>&1 ||
		qemu_fail "$(tail -n 20 "$log")"$'\n'"QEMU $version did not build. The whole log is $log" $status
}

qemu_configure() {
	local offline=--disable-download

	qemu_is_at_least 8.1 || offline=--with-git-submodules=ignore
	qemu_logged "$source/configure" "${common_options[@]}" $offline "${target_options[@]}"
}

qemu_compile() {
	echo "  QEMU     $1 $version, once; this takes a few minutes"
	qemu_logged ninja -j "$(nproc)" "$1"
}

# The arguments are the files to keep. Each is replaced whole, since it may be running.
qemu_finish() {
	local file

	mkdir -p "$product"
	for file in "$@" "$source/COPYING" "$source/LICENSE"; do
		cp "$file" "$product/new"
		mv "$product/new" "$product/$(basename "$file")"
	done
	[ ! "$QEMU" ] || echo "$QEMU" >"$QEMU_FOLDER/path"
	echo "$origin." >"$product/ORIGIN"
	echo "$fingerprint" >"$product/fingerprint"
}
