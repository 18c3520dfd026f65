# Zooms GTKWave to the event that the open view is about. A view names it in a comment:
#   [*] focus: SIGNAL VALUE BEFORE AFTER
# is the first time that SIGNAL takes VALUE, with so many cycles to each side.
set view [open [gtkwave::getSaveFileName]]
regexp {\[\*\] focus: (\S+) (\S+) (\d+) (\d+)} [read $view] -> signal wanted before after
close $view

set ticks_per_cycle 1000
foreach {time value} [gtkwave::signalChangeList $signal] {
	if {[string is entier $value] && $value == $wanted} {
		gtkwave::setMarker $time
		gtkwave::setZoomRangeTimes [expr {max(0, $time - $before * $ticks_per_cycle)}] \
			[expr {$time + $after * $ticks_per_cycle}]
		break
	}
}
