# Turns Yosys's statistics into a row for each block. Copies of a block are added up.
BEGIN { format = "%-18s %7s %11s %9s\n"; printf format, "block", "LUTs", "flip-flops", "RAM cells" }

/^=== design hierarchy/ { block = "whole design"; order[++blocks] = block; next }
/^=== / {
	# A block with parameters is called $paramod...\name\parameters.
	block = split($2, parts, "\\") > 1 ? parts[2] : $2
	if (!(block in luts))
		order[++blocks] = block
	luts[block] += 0
}
$1 ~ /^LUT[1-6]$/ { luts[block] += $2 }
$1 ~ /^FD[RSCP]E$/ { flops[block] += $2 }
$1 ~ /^RAM/ { rams[block] += $2 }

END {
	for (i = 1; i <= blocks; i++)
		printf format, order[i], luts[order[i]], flops[order[i]] + 0, rams[order[i]] + 0
}
