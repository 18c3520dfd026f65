# Zooms GTKWave to the event that the open view is about, and labels its steps. A view gives
# them in comments:
#   [*] focus: SIGNAL VALUE BEFORE AFTER   where SIGNAL first takes VALUE, and the cycles around
#   [*] note: SIGNAL VALUE TEXT            a marker where it first does so within those cycles
#   [*] failure: CYCLE BEFORE AFTER        in place of those, in the view that a failure leaves
set file [open [gtkwave::getSaveFileName]]
set view [read $file]
close $file

proc first_time {signal wanted from} {
	foreach {time value} [gtkwave::signalChangeList $signal -start_time $from] {
		if {$time > $from && $value == $wanted} {
			return $time
		}
	}
	return -1
}

set ps_per_cycle 1000
set time -1
if {[regexp {\[\*\] failure: (\d+) (\d+) (\d+)} $view -> cycle before after]} {
	set time [expr {$cycle * $ps_per_cycle}]
} elseif {[regexp {\[\*\] focus: (\S+) (\S+) (\d+) (\d+)} $view -> signal wanted before after]} {
	set time [first_time $signal $wanted 0]
}
if {$time >= 0} {
	set start [expr {max(0, $time - $before * $ps_per_cycle)}]
	gtkwave::setZoomRangeTimes $start [expr {$time + $after * $ps_per_cycle}]
	gtkwave::setMarker $time

	set letters {A B C D E F G H}
	foreach {line signal wanted text} [regexp -all -inline -line {\[\*\] note: (\S+) (\S+) (.*)} $view] {
		set letters [lassign $letters letter]
		gtkwave::setNamedMarker $letter [first_time $signal $wanted $start] $text
	}
}
