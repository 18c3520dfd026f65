#!/usr/bin/env bash
# Prints the macros and declarations of the public headers in a folder, one on each line. Each member
# of a structure or an enumeration comes with its place, so that more may follow it.
# Usage: declarations.sh FOLDER
set -euo pipefail

for header in "$1"/topasim.h "$1"/topasim_plugin.h; do
	cc -dM -E "$header" | grep ' TOPASIM_' | grep -v ' TOPASIM_VERSION '
	grep -v '^#include' "$header" | cc -E -P - | tr '\n\t' '  ' | tr -s ' ' |
		sed 's/[{};]/&\n/g' | awk '
		{ sub(/^ /, "") }
		/{$/ { type = $0; place = 0; next }
		/}$/ {
			count = split($0, members, /, *| *}/)
			for (i = 1; i <= count; i++)
				if (members[i] != "") print type, i, members[i]
			type = ""
			next
		}
		type { print type, ++place, $0; next }
		NF && $0 != ";"'
done
