# Turns Yosys's netlist (BLIF) into a circuit that asks one question. Each output bears a label,
# and is 1 from the cycle that answers it, for as long as every assumption has held.
#
#   question=base     does a run from reset break an assertion?
#   question=step     from any state where all assertions hold, can one cycle break one?
#   question=covers   does a run from reset reach a cover?
#   question=LABEL    does a run from reset break this assertion?
#
# `trusted` matches the labels of assertions that another model proves. `embedded` matches the paths
# of the RTL's own assertions that this one does.

function net(pin) {
	return substr(pin, index(pin, "=") + 1)
}

# A signal that is 1 when the inputs match the pattern, a 0 or a 1 for each.
function gate(inputs, pattern, output) {
	printf ".names %s %s\n%s 1\n", inputs, output, pattern
}

function assume(inputs, pattern) {
	gate(inputs, pattern, "@violated" ++assumptions)
	violations = violations " @violated" assumptions
	none = none "0"
}

function ask(inputs, pattern, label) {
	gate(inputs, pattern, "@now_" label)
	gate("@now_" label " @never_before_" label, "01", "@never_" label)
	print ".latch @never_" label " @never_before_" label " 1"
	gate("@legal @never_" label, "10", label)
	print ".outputs " label
}

function property(path, label) {
	label = path
	sub(/.*\./, "", label)
	if (label ~ /^host_/ || kind == "$assert" && path ~ /^dut\./ && path !~ embedded)
		return
	if (label ~ /^guide_/ && (question == "base" || question == "step"))
		return
	if (kind == "$assume" || kind == "$assert" && label ~ trusted) {
		assume(enable " " condition, "10")
	} else if (kind == "$cover") {
		if (question == "covers")
			ask(enable " " condition, "11", path)
	} else if (question == "step") {
		assume("@later " enable " " condition, "010")
		ask("@later " enable " " condition, "110", path)
	} else if (question == "base" || question == label) {
		ask(enable " " condition, "10", path)
	}
}

# A register on a gated clock keeps its value while that is low (common/pmu_clock_gate.sv).
# The step starts with reset over, and with every other register unknown (2).
$1 == ".latch" {
	next_value = $2
	if ($5 != "clk_i") {
		next_value = "@gated" NR
		printf ".names %s %s %s %s\n11- 1\n0-1 1\n", $5, $2, $3, next_value
	}
	print ".latch", next_value, $3, (question != "step" ? $6 : $3 ~ /^boot_q\[/ ? 1 : 2)
	next
}

$1 == ".subckt" && $2 == "$anyseq" {
	for (i = 3; i <= NF; i++)
		print ".inputs " net($i)
	next
}

$1 == ".subckt" && $2 == "$anyconst" {
	for (i = 3; i <= NF; i++)
		print ".latch", net($i), net($i), 2
	next
}

$1 == ".subckt" && $2 ~ /^\$(assert|assume|cover)$/ {
	kind = $2
	for (i = 3; i <= NF; i++) {
		if ($i ~ /^A=/)
			condition = net($i)
		else
			enable = net($i)
	}
	getline
	property($2)
	next
}

$1 == ".cname" {
	next
}

$1 == ".end" {
	print ".latch $true @later 0"
	print ".latch @legal @was_legal 1"
	gate("@was_legal" violations, "1" none, "@legal")
}

{
	print
}
