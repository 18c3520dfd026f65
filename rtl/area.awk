# Turns Yosys's reports into two tables: a row for each configuration (NAME.area, NAME.depth), and
# one for each block of NAME.blocks, with copies of a block added up.
function add_row(name) {
	row = name
	if (!(row in luts))
		rows[++row_count] = row
	luts[row] += 0
}

function print_row(name, depth) {
	printf format, name, luts[name], flops[name] + 0, block_rams[name] + 0, lut_rams[name] + 0, depth
}

FNR == 1 {
	configuration = kind = FILENAME
	gsub(/.*\/|\..*/, "", configuration)
	sub(/.*\./, "", kind)
	if (kind == "area")
		add_row(configurations[++configuration_count] = configuration)
}

kind == "depth" {
	if (sub(/^Longest topological path.*length=/, ""))
		levels[configuration] = $0 + 0
	next
}

kind == "blocks" && /^=== / {
	# A block with parameters is called $paramod...\name\parameters.
	add_row($2 == "design" ? "all blocks" : split($2, parts, "\\") > 1 ? parts[2] : $2)
}

$1 ~ /^LUT[1-6]$/ { luts[row] += $2 }
$1 ~ /^FD[RSCP]E$/ { flops[row] += $2 }
$1 ~ /^RAMB/ { block_rams[row] += $2 * ($1 ~ /36/ ? 2 : 1) }
$1 ~ /^RAM[0-9]/ { lut_rams[row] += $2 }

END {
	format = "%-18s %7s %11s %13s %9s %11s\n"
	printf format, "configuration", "LUTs", "flip-flops", "18 Kb blocks", "LUT RAMs", "LUT levels"
	for (i = 1; i <= configuration_count; i++) {
		print_row(rows[i], levels[rows[i]])
		too_deep = too_deep || levels[rows[i]] > most_levels
	}
	printf "\nThe blocks of %s, each mapped by itself:\n", configuration
	for (; i <= row_count; i++)
		print_row(rows[i], "")
	if (too_deep) {
		print "A path has more than " most_levels " LUTs; the .depth files show it." >"/dev/stderr"
		exit 1
	}
}
