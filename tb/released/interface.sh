#!/usr/bin/env bash
# Prints what the topasim on the PATH and its source tree offer, a name on each line.
# Usage: interface.sh TREE
set -euo pipefail

names() {
	topasim list "$1" | awk -v kind="${1%s}" '/^  [a-z]/ { print kind, $1 }'
}

names keys
names rules
names profiles
topasim list settings | awk '
	/^  [a-z]/ { name = $1 }
	/^   +default/ { sub(/;/, "", $2); print "setting", name, "default", $2 }'
# Each step with its lower-case words, which are its options.
topasim list steps | awk '{
	for (i = 1; i <= NF; i++)
		for (n = split($i, words, /[][|;,]/); n; n--)
			if (match(words[n], /^[a-z][a-z-]*(=|$)/) &&
			    words[n] !~ /^(or|for|a|counter|its|kind|in|place|of|and|the|ring|with)$/)
				print "step", $1, substr(words[n], 1, RLENGTH)
}' | sort -u
for command in $(topasim --help | awk '/^  [a-z]/ { print $1 }'); do
	echo "command $command"
	topasim "$command" --help | { grep -oE '(^| |\[)--?[a-zA-Z][a-z-]*' || true; } |
		tr -d ' [' | sort -u | sed "s/^/flag $command /"
done
make -s -C "$1" help | awk '$1 == "make" && /^make [a-z]/ { print "target", $2 }'
