#!/usr/bin/env bash
# Prints the Verilog that connects a model's probes to the inside of its top.
# Usage: probes.sh yosys|verilator MODEL
set -euo pipefail

tool=$1
here=$(dirname "$0")
engine=u_pt.u_output
[ "$2" != axi ] || engine=u_output

# Yosys has no hierarchical names, but joins a `hierconn` wire to its namesake when it flattens.
connect() {
	if [ "$tool" = yosys ]; then
		printf '(* hierconn *) wire [%s-1:0] \\dut.%s ;\n' "$3" "$2"
		printf 'assign %s = \\dut.%s ;\n' "$1" "$2"
	elif [[ $2 != *.kept_* ]]; then
		echo "assign $1 = dut.$2;"
	fi
}

# shellcheck disable=SC2046 # no path has a space
sed -n 's/^(\* probe = "\(.*\)" \*) .* \(\w*\);$/\2 \1/p' $(sed -n "s,.*include \"\(.*probes.svh\)\",$here/\1,p" "$here/$2/proofs.sv") |
	while read -r wire path; do
		path=${path/#ENGINE/$engine}
		if [[ $path =~ (.*)\[([0-9]+)\]$ ]]; then
			array=${BASH_REMATCH[1]} words=${BASH_REMATCH[2]}
			width="(\$bits($wire)/$words)"
			for ((n = 0; n < words; n++)); do
				connect "${wire}[$n*$width+:$width]" "${array}[$n]" "$width"
			done
		else
			connect "$wire" "$path" "\$bits($wire)"
		fi
	done
