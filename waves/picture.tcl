# Saves the focused view as the PNG file that $PICTURE names, and quits.
source waves/focus.tcl
for {set i 0} {$i < 20} {incr i} {gtkwave::nop}
gtkwave::/File/Grab_To_File $::env(PICTURE)
gtkwave::/File/Quit
