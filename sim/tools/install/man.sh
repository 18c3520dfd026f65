#!/usr/bin/env bash
# Prints topasim(1). Commands and settings come from the program, so they cannot go stale.
# Usage: man.sh PROGRAM PREFIX
set -euo pipefail

program=$1
prefix=${2//-/\\-}

escape() {
	sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g"
}

# An option is set off from its description by two spaces, and may go on in an indented line.
format_help() {
	escape | awk '
		sub(/^Usage: /, "") { print ".B " $0; next }
		/^$/ { print ".PP"; next }
		sub(/^ +\\-/, "\\-") {
			gap = match($0, /  +/)
			print ".TP\n.B " (gap ? substr($0, 1, gap - 1) : $0)
			if (gap) print "\\&" substr($0, gap + RLENGTH)
			next
		}
		{ sub(/^ +/, ""); print "\\&" $0 }'
}

cat <<END
.TH TOPASIM 1 "" "$("$program" --version)" "User Commands"
.nh
.ad l
.SH NAME
topasim \\- simulate a PMU with Processor Trace, and a driver for it
.SH SYNOPSIS
.B topasim
.I COMMAND
.RI [ ARGUMENT ]...
.br
.B topasim \\-\\-help
|
.B \\-\\-version
.SH DESCRIPTION
topasim is a cycle-level simulator of a performance-monitoring unit with a ToPA output engine,
and a kernel-style driver that runs against it.
A checker gives every trace byte one fate, and libipt must rebuild the instructions that retired.
.SH COMMANDS
END

for command in $("$program" --help | awk '/^  [a-z]/ { print $1 }'); do
	echo ".SS $command"
	"$program" "$command" --help | format_help
done

printf '.SH SETTINGS\nGive each as\n.BR "\\-\\-set KEY=VALUE" .\n'
"$program" list settings | escape | awk '
	/^  [a-z]/ { print ".TP\n.B " $1; $1 = "" }
	{ sub(/^ +/, ""); print "\\&" $0 "\n.br" }'

cat <<END
.SH FILES
.TP
.I $prefix/share/topasim
Bundled scenarios, GTKWave views, examples, the RTL and the driver.
.TP
.I $prefix/share/doc/topasim
The manual.
.TP
.I $prefix/include/topasim.h
The C library, for a driver of your own.
.SH EXAMPLES
.EX
topasim run \\-\\-wave wrap.fst wrap
topasim record \\-\\- ls && perf script
.EE
.SH SEE ALSO
.BR perf\\-intel\\-pt (1),
.BR perf_event_open (2),
.BR gtkwave (1)
END
