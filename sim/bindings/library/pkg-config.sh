#!/bin/sh
# Prints topasim.pc. Usage: pkg-config.sh LIBDIR INCLUDEDIR VERSION PRIVATE_LIBS
set -eu

escape() {
	printf '%s\n' "$1" | sed 's/ /\\ /g'
}

# Outside /usr/lib the loader needs to be told the way.
rpath=" -Wl,-rpath,\${libdir}"
[ "$1" != /usr/lib ] || rpath=

cat <<END
libdir=$(escape "$1")
includedir=$(escape "$2")

Name: topasim
Description: A cycle-level simulator of a PMU with Processor Trace
Version: $3
Cflags: -I\${includedir}
Libs: -L\${libdir}$rpath -ltopasim
Libs.private: $4
END
