# From the C++ of Verilator 5.006, prints a copy of the logic for the usual cycle: out of reset, and
# with every clock gate closed but the writer's. The compiler then drops what cannot run in it.
# Give it the files twice: the first pass learns which trigger stands for which clock.

pass == 1 {
	if (match($0, /__VactTriggered\.at\([0-9]+U\) = /)) {
		number = substr($0, RSTART + 19) + 0
		triggered[number] = /->clk_i\)/ ? "true" : /writer/ ? "writing" : "false"
	}
	if (match($0, /[A-Za-z0-9_]*_gate__DOT__en_q/))
		latches[substr($0, RSTART, RLENGTH)]
	next
}

/^(VL_INLINE_OPT )?void [A-Za-z0-9_]*___(eval_)?(ico|nba)(_[A-Za-z0-9_]*)?\(.*\{$/ {
	clock = /___(eval_)?nba/
	sub(/^(VL_INLINE_OPT )?/, "static inline ")
	copying = head = 1
}

copying {
	sub(/V[a-z_]*___024root___/, "steady_")
	if (/steady_.*vlSelf\)/)
		sub(/vlSelf\)/, head ? "vlSelf, bool writing)" : "vlSelf, writing)")
	if (head)
		print substr($0, 1, length($0) - 2) ";"
	gsub(/vlSelf->rst_ni/, "1U")
	gsub(/vlSelf->clk_i/, clock "U")
	gsub(/vlSelf->__VicoTriggered\.at\(0U\)/, "true")
	while (match($0, /vlSelf->__VnbaTriggered\.at\([0-9]+U\)/))
		$0 = substr($0, 1, RSTART - 1) triggered[substr($0, RSTART + 27) + 0] \
			substr($0, RSTART + RLENGTH)
	logic = logic $0 "\n"
	copying = !/^}/
	head = 0
}

END {
	printf "%s", logic
	for (latch in latches)
		gates[latch ~ /writer/] = gates[latch ~ /writer/] " | (root)->" latch
	print "#define WRITER_GATE_IS_OPEN(root) (0" gates[1] ")"
	print "#define ANOTHER_GATE_IS_OPEN(root) (0" gates[0] ")"
}
