// What software is doing, shown beside the RTL in a waveform. The harness writes these
// variables and no logic reads them.
module host_notes;
  /* verilator lint_off UNUSEDSIGNAL */
  /* verilator lint_off UNDRIVEN */
  logic [255:0] driver_function /*verilator public_flat_rw*/;  // text
  logic [255:0] msr_name /*verilator public_flat_rw*/;  // text
  logic in_pmi /*verilator public_flat_rw*/;
  logic [63:0] aux_head /*verilator public_flat_rw*/;
  logic [63:0] aux_tail /*verilator public_flat_rw*/;
  logic [255:0] packets /*verilator public_flat_rw*/;  // text: the last to enter the FIFO
  /* verilator lint_on UNDRIVEN */
  /* verilator lint_on UNUSEDSIGNAL */
endmodule

bind topa_pmu host_notes host ();
