#!/usr/bin/env bash
# Runs one job on the C harness and on the SystemC platform, and compares their CPU time.
# Usage: bench.sh BUILD
set -euo pipefail

export SYSTEMC_DISABLE_COPYRIGHT_MESSAGE=1
TIMEFORMAT='%U %S'
instructions=40000000
scenario=$1/systemc/bench.scn

best_of_three() {
	for _ in 1 2 3; do
		{ time "$@" >/dev/null; } 2>&1
	done | awk '{ print $1 + $2 }' | sort -n | sed -n 1p
}

printf '%s\n' 'set check.decode=off' 'open pt aux=64K watermark=16K' 'reader auto' enable \
	"execute $instructions" disable drain >"$scenario"
harness=$(best_of_three "$1/topasim" run "$scenario")
for quantum in 1000 1; do
	platform=$(best_of_three "$1/systemc/platform" --instructions $instructions --quantum $quantum)
	awk -v c="$harness" -v s="$platform" -v q=$quantum 'BEGIN {
		printf "SystemC, quantum %4d: %.2f s, C harness: %.2f s, speed ratio %.2f\n", q, s, c, c / s
	}'
done
