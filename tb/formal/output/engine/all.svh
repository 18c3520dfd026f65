// What holds of pt_output, in whichever top it is.
`include "output/engine/tables.svh"
`include "output/engine/writer.svh"
`include "output/engine/walk.svh"
`include "output/engine/regions.svh"
`include "output/engine/stream.svh"
